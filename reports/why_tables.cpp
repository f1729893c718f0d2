// What the recording pass saw, and what the advice gained.
#include "reports/tables.h"

namespace ampbench {

namespace {

Table own_activity_table(const WorkloadGroup& group) {
  Table table{"On the GPU, from a separate pass under CUPTI: kernels / their ms", {"case", "step"}};
  const std::vector<std::string> columns = phases_in(group);
  table.header.insert(table.header.end(), columns.begin(), columns.end());
  table.header.emplace_back("idle ms");
  const auto cell = [](const timeline::Usage* usage) {
    return usage != nullptr ? fmt::format("{:.0f} / {}", usage->kernels, short_ms(usage->kernel_ms)) : "";
  };
  for (const auto& [label, result] : group.cases) {
    if (!result->activity) continue;
    const timeline::Usage& step = result->activity->profile.step;
    auto& row = table.rows.emplace_back(std::vector{label, cell(&step)});
    for (const std::string& name : columns) row.push_back(cell(result->activity->own_phases.find(name)));
    row.push_back(short_ms(step.idle_ms));
  }
  return table;
}

}  // namespace

Table activity_table(const WorkloadGroup& group) {
  if (group.cases[0].result->spec.subject == SubjectKind::library) return own_activity_table(group);
  Table table{"On the GPU, from a separate pass under CUPTI: kernels / tensor-core share / idle ms",
              {"case", "step"}};
  std::vector<Phase> columns;
  for (const std::string& name : phases_in(group)) columns.push_back(parse_name<Phase>(name));
  std::erase_if(columns, [](Phase phase) { return phase == Phase::input || phase == Phase::loss_read; });
  for (const Phase phase : columns) table.header.push_back(name_of(phase));
  table.header.emplace_back("unknown");
  const auto cell = [](const timeline::Usage& usage) {
    return fmt::format("{:.0f} / {} / {}", usage.kernels, tensor_core_text(usage), short_ms(usage.idle_ms));
  };
  for (const auto& [label, result] : group.cases) {
    if (!result->activity) continue;
    const timeline::StepProfile& profile = result->activity->profile;
    auto& row = table.rows.emplace_back(std::vector{label, cell(profile.step)});
    for (const Phase phase : columns)
      row.push_back(profile.phases.contains(phase) ? cell(profile.phases.at(phase)) : "");
    row.push_back(profile.step.kernel_ms > 0
                      ? fmt::format("{:.0f}%", 100 * profile.step.unknown_ms / profile.step.kernel_ms)
                      : "");
  }
  table.drop_empty_columns();
  return table;
}

Table advice_table(const WorkloadGroup& group, const std::vector<Advice>& advice) {
  Table table{"", {"change", "step ms", "samples/s [95%]", "verdict", "flags"}};
  for (const Advice& tried : advice) {
    const auto from = std::ranges::find_if(
        group.cases, [&](const LabelledCase& entry) { return entry.result->spec == tried.from; });
    if (from == group.cases.end()) continue;
    table.title = "Advice that was tried on " + from->label + ", the largest gain first";
    table.rows.push_back({tried.change, tried.step_ms ? milliseconds_text(*tried.step_ms) : "-",
                          tried.speedup ? speedup_text(*tried.speedup) : "",
                          tried.speedup ? name_of(tried.speedup->verdict) : name_of(tried.status),
                          tried.flags});
  }
  return table;
}

}  // namespace ampbench
