// Speed-ups, as bars that grow from 1x.
#include <algorithm>

#include "reports/html/bar_chart.h"
#include "reports/html/charts.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"
#include "reports/verdict.h"

namespace ampbench::html {
namespace {

struct Gain {
  const LabelledCase* entry;
  Estimate ratio;
  std::string baseline;
  std::string kind;  // The verdict, or else "forecast" or "ideal".

  [[nodiscard]] std::string colour() const { return case_colour(entry->result->spec); }
  [[nodiscard]] std::string text() const { return fmt::format("{:.2f}x, {}", ratio.median, kind); }
  [[nodiscard]] bool is_clear() const { return kind != name_of(Verdict::unclear); }
};

std::optional<Gain> timed_gain(const LabelledCase& entry) {
  const std::optional<Speedup>& speedup = entry.result->speedup;
  if (!speedup) return std::nullopt;
  return Gain{&entry,
              {speedup->median, speedup->low, speedup->high},
              speedup->baseline,
              entry.result->model ? "ideal" : name_of(speedup->verdict)};
}

// A plan's answer is its forecast, and not the ratio of its lower bounds.
std::optional<Gain> answering_gain(const LabelledCase& entry) {
  const Forecast* forecast = forecast_in(*entry.result);
  if (forecast == nullptr) return timed_gain(entry);
  if (forecast->speedup.low == forecast->speedup.high) return std::nullopt;  // It is the baseline.
  return Gain{&entry, forecast->speedup, forecast->baseline, "forecast"};
}

bool is_lesser_gain(const Gain& one, const Gain& other) {
  const auto rank = [](const Gain& gain) {
    return std::pair(gain.kind == name_of(Verdict::faster), gain.ratio.median);
  };
  return rank(one) < rank(other);
}

std::vector<Gain> best_of_each_precision(const WorkloadGroup& group) {
  std::map<Precision, Gain> best;
  for (const LabelledCase& entry : group.cases) {
    const std::optional<Gain> gain = answering_gain(entry);
    if (!gain) continue;
    Gain& kept = best.try_emplace(entry.result->spec.settings.precision, *gain).first->second;
    if (is_lesser_gain(kept, *gain)) kept = *gain;
  }
  // The verdict passes over a script's cases that change nothing.
  if (const LabelledCase* chosen = best_case(group); chosen != nullptr && !chosen->result->model)
    best.insert_or_assign(chosen->result->spec.settings.precision, *timed_gain(*chosen));
  std::vector<Gain> gains;
  for (const auto& entry : best) gains.push_back(entry.second);
  return gains;
}

// Logarithmic, so that twice as fast and half as fast are equally far from 1.
BarChart gain_chart(const std::vector<Gain>& gains) {
  double low = 0.95;
  double high = 1.1;
  for (const Gain& gain : gains) {
    low = std::min(low, gain.ratio.low);
    high = std::max(high, gain.ratio.high);
  }
  return BarChart(scale_around(low, high, Spacing::logarithmic));
}

std::string gain_marks(const BarChart& chart, const Gain& gain) {
  const Estimate& ratio = gain.ratio;
  const std::string tip =
      fmt::format("{}: {} against {}, {}", gain.entry->label,
                  speedup_text({ratio.median, ratio.low, ratio.high}), gain.baseline, gain.kind);
  return chart.bar(1, ratio.median, gain.colour() + (gain.is_clear() ? "" : " hatched"), tip) +
         chart.whisker(ratio.low, ratio.high);
}

std::string finished(const BarChart& chart, const std::vector<Gain>& gains, std::vector<Key> keys) {
  const bool one_baseline =
      std::ranges::all_of(gains, [&](const Gain& gain) { return gain.baseline == gains[0].baseline; });
  const std::string baseline = !one_baseline                  ? "its baseline"
                               : gains[0].baseline == "as-is" ? "the code as written"
                                                              : gains[0].baseline;
  for (const Gain& gain : gains) {
    if (!gain.is_clear()) keys.push_back({"plain hatched", "unclear"});
    if (gain.ratio.low < gain.ratio.high)
      keys.push_back({"whisker", gain.kind == "forecast" ? "90% interval" : "95% interval"});
  }
  return chart.html("times as fast as " + baseline, "x") + legend(keys);
}

struct OverviewRow {
  std::size_t section;
  const Part* part;
  std::vector<Gain> gains;
};

}  // namespace

std::string overview_bars(std::span<const Section> sections) {
  std::vector<OverviewRow> rows;
  std::vector<Gain> all;
  std::size_t left_out = 0;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    for (const Part& part : sections[i].parts) {
      std::vector<Gain> gains = best_of_each_precision(part.group);
      if (gains.empty()) continue;
      if (rows.size() == kMostRows) {
        ++left_out;
        continue;
      }
      all.insert(all.end(), gains.begin(), gains.end());
      rows.push_back({i, &part, std::move(gains)});
    }
  }
  if (rows.size() < 2) return "";
  const bool one_run =
      std::ranges::all_of(rows, [&](const OverviewRow& row) { return row.part->run == rows[0].part->run; });
  BarChart chart = gain_chart(all);
  std::map<Precision, Key> precisions;
  const OverviewRow* last = nullptr;
  for (const OverviewRow& row : rows) {
    if (!one_run && sections.size() > 1 && (last == nullptr || last->section != row.section))
      chart.add_heading(row.part->group.name);
    last = &row;
    std::string lanes;
    for (const Gain& gain : row.gains) {
      const CaseSpec& spec = gain.entry->result->spec;
      lanes += BarChart::lane(gain_marks(chart, gain));
      if (spec.subject != SubjectKind::library)
        precisions[spec.settings.precision] = {gain.colour(), gain.colour()};
    }
    const LabelledCase* chosen = best_case(row.part->group);
    const Gain best = chosen != nullptr && !chosen->result->model
                          ? *timed_gain(*chosen)
                          : *std::ranges::max_element(row.gains, is_lesser_gain);
    chart.add_row({.label = one_run ? row.part->group.name : row.part->device,
                   .marks = lanes + chart.line(1),
                   .figure = best.kind == "forecast" && best.ratio.median < 1.005
                                 ? "no gain, forecast"
                                 : best.entry->label + ": " + best.text(),
                   .link = best.kind == "forecast" ? "" : fmt::format("w{}", row.section)});
  }
  std::vector<Key> keys;
  for (const auto& entry : precisions) keys.push_back(entry.second);
  return finished(chart, all, keys) +
         caption(fmt::format("Each bar is the best case{}.{}", keys.empty() ? "" : " of its precision",
                             left_out > 0 ? fmt::format(" {} more rows are left out.", left_out) : ""));
}

std::string speedup_bars(const Section& section) {
  std::vector<Gain> gains;
  std::vector<const Part*> parts;
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      if (!entry.result->speedup || gains.size() == kMostRows) continue;
      gains.push_back(*timed_gain(entry));
      parts.push_back(&part);
    }
  }
  if (gains.empty()) return "";
  BarChart chart = gain_chart(gains);
  for (std::size_t i = 0; i < gains.size(); ++i) {
    if (section.parts.size() > 1 && (i == 0 || parts[i] != parts[i - 1])) chart.add_heading(parts[i]->device);
    chart.add_row({.label = gains[i].entry->label,
                   .colour = gains[i].colour(),
                   .marks = gain_marks(chart, gains[i]) + chart.line(1),
                   .figure = gains[i].text()});
  }
  return finished(chart, gains, {});
}

}  // namespace ampbench::html
