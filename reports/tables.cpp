#include "reports/tables.h"

#include <algorithm>
#include <functional>

#include "harness/core/text.h"

namespace ampbench {
namespace {

std::string optional_ms(const std::optional<double>& ms) { return ms ? milliseconds_text(*ms) : ""; }

std::string billions_text(const std::optional<double>& rate) {
  return rate ? fmt::format("{:.{}f}", *rate / 1e9, *rate < 1e10 ? 2 : 1) : "";
}

// A row for each case that has phases, with a cell for each phase of the group.
Table table_by_phase(const WorkloadGroup& group, const std::string& title,
                     const std::function<std::string(const PhaseResult&)>& cell,
                     const std::function<std::vector<std::string>(const Timing&)>& last_cells) {
  Table table{title, {"case"}};
  const std::vector<std::string> columns = phases_in(group);
  table.header.insert(table.header.end(), columns.begin(), columns.end());
  for (const auto& [label, result] : group.cases) {
    if (!result->timing || !result->timing->phases) continue;
    const auto& phases = *result->timing->phases;
    auto& row = table.rows.emplace_back(1, label);
    for (const std::string& name : columns)
      row.push_back(phases.find(name) != nullptr ? cell(*phases.find(name)) : "-");
    for (const std::string& text : last_cells(*result->timing)) row.push_back(text);
  }
  return table;
}

}  // namespace

void Table::drop_empty_columns() {
  for (std::size_t column = header.size(); column-- > 1;) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[column].empty(); })) continue;
    header.erase(header.begin() + static_cast<std::ptrdiff_t>(column));
    for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

Table step_table(const WorkloadGroup& group) {
  Table table{
      "",
      {"case", "step ms", "speed-up [95%]", "verdict", "vs default", "memory", "loss", "GFLOP/s", "GB/s"}};
  for (const auto& [label, result] : group.cases) {
    if (!result->timing) {
      table.rows.push_back({label, "-", "", name_of(result->status)});
      table.rows.back().resize(table.header.size());
      continue;
    }
    const auto& speedup = result->speedup;
    const auto& over_default = result->speedup_over_torch_default;
    table.rows.push_back({label, milliseconds_text(result->timing->step_ms.median),
                          speedup ? speedup_text(*speedup) : "", speedup ? name_of(speedup->verdict) : "",
                          over_default ? fmt::format("{:.2f}x", over_default->median) : "",
                          result->peak_bytes ? human_bytes(static_cast<double>(*result->peak_bytes)) : "",
                          loss_text(*result), billions_text(per_second(result->flops, *result)),
                          billions_text(per_second(result->bytes, *result))});
  }
  table.drop_empty_columns();
  return table;
}

Table phase_table(const WorkloadGroup& group) {
  Table table = table_by_phase(
      group,
      group.cases[0].result->model
          ? "Each phase's modelled lower bound, in ms"
          : "Phases in ms, each between two syncs; other is the time outside the phases",
      [](const PhaseResult& phase) { return milliseconds_text(phase.synced_ms.median); },
      [](const Timing& timing) { return std::vector{optional_ms(timing.outside_phases_ms)}; });
  table.header.emplace_back("other");
  table.drop_empty_columns();
  return table;
}

Table in_flight_table(const WorkloadGroup& group) {
  return table_by_phase(
      group, "Phases with no syncs between them, in ms: GPU / CPU / CPU waiting",
      [](const PhaseResult& phase) {
        return fmt::format("{} / {}{} / {}", milliseconds_text(phase.device_ms),
                           milliseconds_text(phase.host_ms), phase.queue_full ? "*" : "",
                           phase.wait_ms > 0 ? milliseconds_text(phase.wait_ms) : "0");
      },
      [](const Timing&) { return std::vector<std::string>(); });
}

Table layout_table(const WorkloadGroup& group) {
  const bool modelled = group.cases[0].result->model.has_value();
  Table table{modelled ? "Layout against precision, modelled" : "Layout against precision",
              {"case", "contiguous ms", "channels-last ms", "channels-last's speed-up"}};
  std::vector<CaseSpec> specs;
  for (const LabelledCase& entry : group.cases)
    specs.emplace_back(entry.result->spec).settings.layout = Layout::contiguous;
  const std::vector<std::string> labels = case_labels(specs);
  std::map<std::string, const Stat*> contiguous;
  for (const Layout layout : {Layout::contiguous, Layout::channels_last}) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const CaseResult& result = *group.cases[i].result;
      if (!result.timing || result.spec.settings.layout != layout) continue;
      const Stat& step = result.timing->step_ms;
      if (layout == Layout::contiguous) contiguous[labels[i]] = &step;
      if (layout == Layout::contiguous || !contiguous.contains(labels[i])) continue;
      const Stat ratio = unpaired_speedup(*contiguous[labels[i]], step);
      table.rows.push_back({labels[i], milliseconds_text(contiguous[labels[i]]->median),
                            milliseconds_text(step.median),
                            speedup_text({ratio.median, ratio.low, ratio.high})});
    }
  }
  return table;
}

Table one_time_table(const WorkloadGroup& group) {
  Table table{"One-time costs and the scaler",
              {"case", "set-up ms", "compilation ms", "first step ms", "loss scale", "skipped in warm-up"}};
  for (const auto& [label, result] : group.cases) {
    if (!result->timing) continue;
    table.rows.push_back({label, optional_ms(result->setup_ms), optional_ms(result->compile_ms),
                          optional_ms(result->first_step_ms),
                          result->loss_scale ? fmt::format("{}", *result->loss_scale) : "",
                          result->loss_scale ? std::to_string(result->timing->warmup_skipped_steps) : ""});
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace ampbench
