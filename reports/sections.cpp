#include "reports/sections.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/core/text.h"
#include "reports/fp8_break_even.h"

namespace ampbench {

namespace {

// What the user called it: the --out folder, or the file where that was renamed.
std::string saved_name(const Results& run) {
  constexpr std::size_t kWidest = 24;
  const std::filesystem::path file = run.origin;
  const std::filesystem::path name =
      file.filename() == "results.json" ? file.parent_path().filename() : file.stem();
  return shortened(printable(name.string()), kWidest);
}

// As with a before and an after. A cluster's runs go by their hosts and shards instead.
bool differ_only_in_saved_name(const std::vector<const Results*>& runs) {
  std::set<std::string> names;
  return std::ranges::all_of(runs, [&](const Results* run) {
    return !run->shard && run->host == runs[0]->host &&
           run->platform.device.id == runs[0]->platform.device.id && !saved_name(*run).empty() &&
           names.insert(saved_name(*run)).second;
  });
}

}  // namespace

std::vector<std::string> run_names(Runs runs) {
  std::map<std::string, std::vector<const Results*>> by_device;
  for (const Results& run : runs) by_device[run.platform.device.name].push_back(&run);
  std::map<const Results*, std::string> endings;
  for (const auto& [device, alike] : by_device) {
    if (alike.size() == 1) continue;
    const bool by_name = differ_only_in_saved_name(alike);
    for (std::size_t i = 0; i < alike.size(); ++i)
      endings[alike[i]] = by_name ? " (" + saved_name(*alike[i]) + ")" : fmt::format(" #{}", i + 1);
  }
  std::vector<std::string> names;
  for (const Results& run : runs) names.push_back(run.platform.device.name + endings[&run]);
  return names;
}

std::vector<Section> sections_of(Runs runs) {
  const std::vector<std::string> names = run_names(runs);
  std::vector<Section> sections;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (WorkloadGroup& group : group_by_workload(runs[i])) {
      const auto [place, is_new] = places.emplace(model_key(*group.cases[0].result), sections.size());
      if (is_new) sections.emplace_back();
      sections[place->second].parts.push_back({&runs[i], names[i], std::move(group)});
    }
  }
  return sections;
}

std::vector<std::string> device_sentences(const Section& section) {
  struct Best {
    const Part* part;
    const LabelledCase* entry;
    [[nodiscard]] double ms() const { return entry->result->timing->step_ms.median; }
  };
  std::map<std::tuple<Index, std::string, Mode>, std::vector<Best>> by_batch;
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      if (!entry.result->timing) continue;
      const CaseSpec& spec = entry.result->spec;
      auto& bests = by_batch[{spec.batch, scale_text(spec), spec.settings.mode}];
      const Best candidate{&part, &entry};
      if (bests.empty() || bests.back().part != &part) bests.push_back(candidate);
      if (candidate.ms() < bests.back().ms()) bests.back() = candidate;
    }
  }
  std::vector<std::string> sentences;
  for (auto& [key, bests] : by_batch) {
    if (bests.size() < 2) continue;
    const auto& [batch, scale, mode] = key;
    std::ranges::stable_sort(bests, {}, &Best::ms);
    const bool overlap =
        bests[0].entry->result->timing->step_ms.high >= bests[1].entry->result->timing->step_ms.low;
    sentences.push_back(fmt::format(
        "{}{}{} has the shortest {}: {} ms ({}). {} takes {:.2f}x as long at its best ({}){}.",
        scale.empty() ? "" : "At " + scale,
        mode == Mode::infer ? " in inference, " : (scale.empty() ? "" : ", "), bests[0].part->device,
        bests[0].entry->result->model ? "modelled lower bound" : "step", milliseconds_text(bests[0].ms()),
        bests[0].entry->label, bests[1].part->device, bests[1].ms() / bests[0].ms(), bests[1].entry->label,
        overlap ? ", which is within noise" : ""));
  }
  return sentences;
}

const Forecast* forecast_in(const CaseResult& result) {
  return result.model && result.model->forecast ? &*result.model->forecast : nullptr;
}

Table case_table(Runs runs) {
  const bool modelled = runs[0].platform.source == "modelled";
  Table table{"",
              {"workload", "device", "case", "size", "batch", modelled ? "lower bound ms" : "step ms",
               modelled ? "ideal speed-up" : "speed-up [95%]", "verdict", "memory MiB", "reason"}};
  for (const Section& section : sections_of(runs)) {
    for (const Part& part : section.parts) {
      for (const auto& [label, result] : part.group.cases) {
        const auto& speedup = result->speedup;
        table.rows.push_back(
            {part.group.name, part.device, label, size_text(result->spec),
             result->spec.batch > 0 ? std::to_string(result->spec.batch) : "",
             result->timing ? milliseconds_text(result->timing->step_ms.median) : "",
             speedup ? speedup_text(*speedup) : "",
             result->status != Status::ok ? name_of(result->status)
                                          : (speedup ? name_of(speedup->verdict) : ""),
             result->peak_bytes ? fmt::format("{:.1f}", static_cast<double>(*result->peak_bytes) / (1 << 20))
                                : "",
             result->reason});
      }
    }
  }
  table.drop_empty_columns();
  return table;
}

Table operation_table(Runs runs) {
  Table table{"", {"operation", "device", "ms", "GFLOP/s", "GB/s", "% of ceiling", "note"}};
  const std::vector<std::string> names = run_names(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::string pays_from = fp8_break_even(runs[i]).value_or(Fp8BreakEven{}).shape;
    for (const OperationResult& row : runs[i].operations) {
      const bool marked =
          row.name.starts_with("gemm/" + pays_from + "/") && row.name.ends_with("/fp8_with_scaling");
      const auto figure = [](double value) { return value > 0 ? fmt::format("{:.1f}", value) : ""; };
      table.rows.push_back({row.name, names[i], row.ms ? milliseconds_text(*row.ms) : "",
                            figure(row.flops_per_s / 1e9), figure(row.bytes_per_s / 1e9),
                            figure(100 * row.share_of_ceiling),
                            marked ? "FP8 pays from this size" : row.note});
    }
  }
  std::ranges::stable_sort(table.rows, {}, [](const auto& row) -> const std::string& { return row[0]; });
  table.drop_empty_columns();
  return table;
}

}  // namespace ampbench
