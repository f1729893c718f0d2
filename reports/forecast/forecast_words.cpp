#include "reports/forecast/forecast_words.h"

#include <algorithm>
#include <cmath>

#include "reports/forecast/forecast_report.h"

namespace ampbench {
namespace {

struct Forecasted {
  const Part* part;
  const LabelledCase* entry;
  const Forecast* forecast;

  [[nodiscard]] std::string name() const {
    return fmt::format("{} in {}", short_gpu_name(part->device), entry->label);
  }
  [[nodiscard]] double samples() const {
    return static_cast<double>(std::max<Index>(1, entry->result->spec.batch));
  }
};

std::vector<Forecasted> forecasts_in(const Section& section) {
  std::vector<Forecasted> all;
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      if (const Forecast* forecast = forecast_in(*entry.result)) all.push_back({&part, &entry, forecast});
    }
  }
  return all;
}

// More digits would claim more than a forecast knows.
std::string rough(double figure, int digits) {
  if (figure <= 0) return "0";
  const int place = static_cast<int>(std::floor(std::log10(figure))) + 1 - digits;
  const double unit = std::pow(10.0, place);
  return fmt::format("{:.{}f}", std::round(figure / unit) * unit, std::max(0, -place));
}

std::string forecast_speedup_text(const Estimate& speedup) {
  if (speedup.low == speedup.high) return fmt::format("{:.2f}x", speedup.median);
  const int digits = speedup.low < 1.5 ? 2 : 1;
  return fmt::format("{:.2f}x [{:.{}f}-{:.{}f}]", speedup.median, speedup.low, digits, speedup.high, digits);
}

std::vector<std::string> forecast_row(const LabelledCase& entry) {
  const CaseResult& result = *entry.result;
  const Forecast* forecast = forecast_in(result);
  std::string step = "no figures";
  if (result.status == Status::out_of_memory) step = "does not fit";
  if (result.status == Status::unsupported)
    step = result.reason.find("slowly") != std::string::npos ? "slow in PyTorch" : "unsupported";
  const auto& largest = result.model->largest_batch;
  return {
      "  " + entry.label,
      forecast != nullptr ? estimate_text(forecast->step_ms) : step,
      forecast != nullptr ? forecast_speedup_text(forecast->speedup) : "",
      result.timing ? rough(result.timing->step_ms.median, 3) : "",
      result.peak_bytes ? human_bytes(static_cast<double>(*result.peak_bytes)) : "",
      largest ? with_commas(*largest) : "",
      forecast != nullptr && forecast->cost_of_1000_steps ? rough(forecast->cost_of_1000_steps->median, 2)
                                                          : "",
      forecast != nullptr && forecast->limit != "gpu" ? (forecast->limit == "cpu" ? "CPU" : "input") : ""};
}

// "T4 (fp16, bf16), L4", where a card by itself means all of its cases that count.
template <class Holds, class Counts>
std::string cases_text(const Section& section, Holds holds, Counts counts) {
  std::vector<std::string> cards;
  bool everywhere = true;
  for (const Part& part : section.parts) {
    std::vector<std::string> labels;
    bool all = true;
    for (const LabelledCase& entry : part.group.cases) {
      if (says_nothing_new(entry, part.group) || !counts(*entry.result)) continue;
      all = all && holds(*entry.result);
      if (holds(*entry.result)) labels.push_back(entry.label);
    }
    everywhere = everywhere && all;
    if (!labels.empty())
      cards.push_back(short_gpu_name(part.device) + (all ? "" : " (" + join(labels, ", ") + ")"));
  }
  return everywhere ? "" : join(cards, ", ");
}

// Those on which even the first case waits for the CPU or for data, or failing that any case.
std::string cards_held_back(const Section& section) {
  std::vector<std::string> always;
  std::vector<std::string> sometimes;
  for (const Forecasted& one : forecasts_in(section)) {
    auto& cards = one.entry == &one.part->group.cases.front() ? always : sometimes;
    const std::string card = short_gpu_name(one.part->device);
    if (one.forecast->limit != "gpu" && std::ranges::count(cards, card) == 0) cards.push_back(card);
  }
  return always.size() == section.parts.size() && always.size() > 1
             ? "each of these cards"
             : join(always.empty() ? sometimes : always, ", ");
}

std::vector<std::string> notes_of(const CaseResult& result) {
  std::vector<std::string> notes = result.model->notes;
  if (result.status == Status::unsupported) notes.push_back(as_sentence(result.reason));
  return notes;
}

std::string unknown_note(const std::vector<Forecasted>& all) {
  const Forecast& worst = *std::ranges::max_element(all, {}, [](const Forecasted& one) {
                             return one.forecast->unknown_share;
                           })->forecast;
  if (worst.unknown_operations.empty()) return "The forecast covers all of the step's operations.";
  const auto named = worst.unknown_operations.begin() +
                     static_cast<std::ptrdiff_t>(std::min<std::size_t>(4, worst.unknown_operations.size()));
  return fmt::format(
      "The model does not know {:.1f}% of the operations, with up to {:.1f}% of the GPU's time: {}{}. It "
      "takes them to only move memory, so they may take much longer.",
      100 * worst.unknown_call_share, 100 * worst.unknown_share,
      join({worst.unknown_operations.begin(), named}, ", "),
      named != worst.unknown_operations.end() ? " and others" : "");
}

}  // namespace

bool says_nothing_new(const LabelledCase& entry, const WorkloadGroup& group) {
  const auto is_fp32 = [](const LabelledCase& other) {
    return other.result->spec.settings.precision == Precision::fp32;
  };
  const Precision precision = entry.result->spec.settings.precision;
  const Forecast* forecast = forecast_in(*entry.result);
  if (std::ranges::none_of(group.cases, is_fp32)) return false;
  if (precision == Precision::tf32) return entry.result->status == Status::unsupported;
  return precision == Precision::torch_default &&
         (forecast == nullptr || forecast->speedup.low == forecast->speedup.high);
}

std::string short_gpu_name(const std::string& name) {
  for (const std::string_view brand : {"Tesla ", "GeForce "}) {
    if (name.starts_with(brand)) return name.substr(brand.size());
  }
  return name;
}

std::string estimate_text(const Estimate& ms) {
  return fmt::format("{} [{}-{}]", rough(ms.median, 3), rough(ms.low, ms.low < 100 ? 2 : 3),
                     rough(ms.high, ms.high < 100 ? 2 : 3));
}

std::string forecast_details(const Section& section) {
  const WorkloadGroup& group = section.parts[0].group;
  const CaseResult& first = *group.cases[0].result;
  if (first.spec.subject == SubjectKind::trace) return "one of the trace's steps";
  return first.spec.subject == SubjectKind::workload
             ? group.details
             : fmt::format("{}, {} parameters", group.details, with_commas(first.parameters));
}

std::string forecast_verdict(const Section& section) {
  std::vector<Forecasted> all = forecasts_in(section);
  if (all.empty()) return "No case has a forecast.";
  // Training and inference do not compete.
  const Mode mode = all[0].entry->result->spec.settings.mode;
  std::erase_if(all, [&](const Forecasted& one) { return one.entry->result->spec.settings.mode != mode; });
  const Forecasted best = *std::ranges::min_element(
      all, {}, [](const Forecasted& one) { return one.forecast->step_ms.median / one.samples(); });
  const Estimate& speedup = best.forecast->speedup;
  const std::string ms = rough(best.forecast->step_ms.median, 3);
  std::string text = fmt::format("{} should {} about {} ms a step", best.name(),
                                 all.size() > 1 ? "be fastest, at" : "take", ms);
  if (speedup.low > 1) {
    text += fmt::format(", {:.1f}x the speed of {} there.", speedup.median, best.forecast->baseline);
  } else if (best.forecast->limit != "gpu") {
    // Which case comes out ahead is then chance.
    text = fmt::format(
        "{} would set the pace on {}, at about {} ms a step or more, so count on no gain there from mixed "
        "precision.",
        best.forecast->limit == "cpu" ? "The CPU" : "Loading data", cards_held_back(section), ms);
  } else {
    text += speedup.low < speedup.high
                ? fmt::format(". It may be no faster than {} there.", best.forecast->baseline)
                : ".";
  }
  std::erase_if(all, [](const Forecasted& one) { return !one.forecast->cost_of_1000_steps; });
  if (all.empty()) return text;
  const Forecasted cheapest = *std::ranges::min_element(all, {}, [](const Forecasted& one) {
    return one.forecast->cost_of_1000_steps->median / one.samples();
  });
  return text + fmt::format(" Of those with a price, {} should cost least: about {} for 1,000 steps.",
                            cheapest.name(), rough(cheapest.forecast->cost_of_1000_steps->median, 2));
}

Table forecast_table(const Section& section) {
  const std::vector<Forecasted> all = forecasts_in(section);
  Table table{"",
              {"", "step ms", all.empty() ? "speed-up" : "speed-up vs " + all[0].forecast->baseline, "bound",
               "memory", "max batch", "cost/1k", "limit"}};
  for (const Part& part : section.parts) {
    const std::uint64_t memory = part.group.cases[0].result->model->memory_bytes;
    table.rows.push_back(
        {short_gpu_name(part.device), "", "", "",
         memory > 0 ? fmt::format("of {:.0f} GiB", static_cast<double>(memory) / (1 << 30)) : "", "", "",
         ""});
    for (const LabelledCase& entry : part.group.cases) {
      if (!says_nothing_new(entry, part.group)) table.rows.push_back(forecast_row(entry));
    }
  }
  table.drop_empty_columns();
  return table;
}

std::vector<Finding> forecast_findings(const Section& section) {
  std::vector<Finding> merged;
  const std::vector<Forecasted> all = forecasts_in(section);
  for (const Forecasted& one : all) {
    for (Finding finding : one.forecast->findings) {
      if (std::ranges::count(merged, finding.cause, &Finding::cause) > 0) continue;
      const std::string cases = cases_text(
          section,
          [&](const CaseResult& result) {
            return std::ranges::count(forecast_in(result)->findings, finding.cause, &Finding::cause) > 0;
          },
          [](const CaseResult& result) { return forecast_in(result) != nullptr; });
      const std::string scope =
          cases.empty() ? "This holds for every case. " : "This holds for " + cases + ". ";
      finding.evidence =
          fmt::format("{}On {}, {}", all.size() > 1 ? scope : "", one.name(), finding.evidence);
      finding.ms.reset();  // It is one case's.
      merged.push_back(std::move(finding));
    }
  }
  return merged;
}

std::vector<std::string> forecast_notes(const Section& section) {
  std::vector<std::string> seen;
  std::vector<std::string> notes;
  if (const std::vector<Forecasted> all = forecasts_in(section); !all.empty())
    notes.push_back(unknown_note(all));
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      for (const std::string& note :
           says_nothing_new(entry, part.group) ? std::vector<std::string>() : notes_of(*entry.result)) {
        if (std::ranges::count(seen, note) > 0) continue;
        seen.push_back(note);
        const bool refused = entry.result->status == Status::unsupported;
        const std::string cases = cases_text(
            section, [&](const CaseResult& result) { return std::ranges::count(notes_of(result), note) > 0; },
            [&](const CaseResult& result) { return refused || result.status != Status::unsupported; });
        notes.push_back(cases.empty() ? note : fmt::format("{}: {}", cases, note));
      }
    }
  }
  return notes;
}

}  // namespace ampbench
