// The tables of `explain`, for the terminal and the page.
#include "harness/timeline/inputs.h"
#include "reports/explain/explanation.h"

namespace ampbench {
namespace {

using timeline::Analysis;

std::string percent_of(double part, double whole) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "";
}
std::string signed_ms(double ms) { return (ms > 0 ? "+" : "") + (ms == 0 ? "0" : milliseconds_text(ms)); }

std::string operation_name(const std::string& name, const std::string& shapes) {
  return shortened((name.starts_with("aten::") ? name.substr(6) : name) + " " + timeline::shapes_text(shapes),
                   58);
}

Table trace_phase_table(const Analysis& trace) {
  Table table{trace.steps.empty() ? "Phases of the whole trace, in ms" : "Phases of an average step, in ms",
              {"phase", "CPU", "waiting", "kernels", "in kernels", "tensor cores", "GPU idle",
               "idle after its syncs"}};
  for (const auto& [phase, usage] : trace.profile.phases) {
    const auto on_gpu = [&](const std::string& text) { return trace.gpu ? text : ""; };
    table.rows.push_back({name_of(phase), short_ms(usage.host_ms), on_gpu(short_ms(usage.wait_ms)),
                          on_gpu(fmt::format("{:.0f}", usage.kernels)), on_gpu(short_ms(usage.kernel_ms)),
                          on_gpu(tensor_core_text(usage)), on_gpu(short_ms(usage.idle_ms)),
                          on_gpu(short_ms(usage.idle_after_sync_ms))});
  }
  table.drop_empty_columns();
  return table;
}

Table class_table(const Analysis& trace) {
  Table table{"Kernels by class, judged from their names", {"class", "ms", "share"}};
  if (trace.kernels.empty()) return table;
  auto by_class = trace.profile.class_ms;
  by_class.try_emplace(timeline::KernelClass::unknown);
  std::vector<std::pair<timeline::KernelClass, double>> classes(by_class.begin(), by_class.end());
  std::ranges::stable_sort(classes, std::greater(), [](const auto& entry) { return entry.second; });
  for (const auto& [kind, ms] : classes) {
    table.rows.push_back(
        {kind == timeline::KernelClass::matmul ? "matmul without tensor cores" : name_of(kind), short_ms(ms),
         percent_of(ms, trace.profile.step.kernel_ms)});
  }
  return table;
}

Table kernel_table(const Analysis& trace, std::size_t most_rows) {
  Table table{"Top kernels", {"kernel", "class", "calls", "ms", "share"}};
  for (const timeline::Kernel& kernel : trace.kernels) {
    if (table.rows.size() == most_rows) break;
    table.rows.push_back({timeline::short_kernel_name(kernel.name), name_of(kernel.kind),
                          fmt::format("{:.4g}", kernel.calls), short_ms(kernel.ms),
                          percent_of(kernel.ms, trace.profile.step.kernel_ms)});
  }
  return table;
}

Table top_operation_table(const Analysis& trace, std::size_t most_rows) {
  Table table{
      trace.gpu ? "Top operations, by their time on the GPU" : "Top operations, by their time on the CPU",
      {"operation", "phase", "inputs", "calls", "ms"}};
  for (const timeline::Operation& operation : trace.operations) {
    if (table.rows.size() == most_rows || operation.ms <= 0) break;
    table.rows.push_back({operation_name(operation.name, operation.shapes), name_of(operation.phase),
                          operation.type == timeline::Arithmetic::unknown ? "" : name_of(operation.type),
                          fmt::format("{:.4g}", operation.calls), short_ms(operation.ms)});
  }
  table.drop_empty_columns();
  return table;
}

Table changed_operation_table(const timeline::Change& change, std::size_t most_rows) {
  Table table{"Operations that changed most, in ms", {"operation", "phase", "first", "second", "change"}};
  for (const timeline::OperationChange& row : change.operations) {
    if (table.rows.size() == most_rows) break;
    table.rows.push_back({operation_name(row.name, row.shapes), name_of(row.phase),
                          row.before_calls > 0 ? short_ms(row.before_ms) : "-",
                          row.after_calls > 0 ? short_ms(row.after_ms) : "-",
                          signed_ms(row.after_ms - row.before_ms)});
  }
  return table;
}

Table step_part_table(const Analysis& trace) {
  Table table{trace.steps.empty() ? "The GPU's whole trace" : "The GPU's whole step",
              {"part", "ms", "share"}};
  for (const StepPart& part : step_parts(trace))
    table.rows.push_back({part.words, short_ms(part.ms), percent_of(part.ms, trace.profile.step_ms)});
  return table;
}

Table rate_table(const Rates& rates, std::size_t most_rows) {
  Table table{"Matmuls, convolutions and attention", {"operation", "phase", "ms", "TFLOP/s", "of peak"}};
  for (const Rate& rate : std::span(rates.operations).first(std::min(most_rows, rates.operations.size()))) {
    table.rows.push_back({operation_name(rate.operation.name, rate.operation.shapes),
                          name_of(rate.operation.phase), short_ms(rate.operation.own_ms),
                          fmt::format("{:.{}f}", rate.tflops, rate.tflops < 1 ? 3 : 1),
                          rate.peak_share ? percent_of(*rate.peak_share, 1) : ""});
  }
  table.drop_empty_columns();
  return table;
}

Table rank_table(const timeline::Ranks& ranks, std::size_t most_rows) {
  Table table{"The slowest ranks, in ms", {"rank", "step", "GPU busy", "only communicating", "the rest"}};
  std::vector<timeline::RankFigures> list = ranks.list;
  std::ranges::stable_sort(list, std::greater(), &timeline::RankFigures::own_ms);
  list.resize(std::min(most_rows, list.size()));
  for (const timeline::RankFigures& rank : list)
    table.rows.push_back({std::to_string(rank.rank), short_ms(rank.step_ms), short_ms(rank.busy_ms),
                          short_ms(rank.communication_ms), short_ms(rank.own_ms())});
  return table;
}

Table collective_table(const Explanation& explanation) {
  Table table{explanation.ranks ? "Communication that is not hidden, on the average rank"
                                : "Communication that is not hidden",
              {"collective", "ms"}};
  for (const auto& [name, ms] :
       explanation.ranks ? explanation.ranks->collective_ms : explanation.trace.busy.collective_ms)
    table.rows.push_back({name, short_ms(ms)});
  return table;
}

}  // namespace

std::string cases_verdict(std::span<const Explanation> cases) {
  return fmt::format(
      "This capture holds {} cases of ampbench's. Each is explained from its own measured steps.",
      cases.size());
}

Table traced_case_table(std::span<const Explanation> cases) {
  Table table{"", {"case", "steps", "step ms", "GPU busy", "leading cause"}};
  for (const Explanation& one : cases) {
    const timeline::StepProfile& profile = one.trace.profile;
    table.rows.push_back(
        {one.trace.case_name, std::to_string(one.trace.steps_of_kind(timeline::StepKind::steady)),
         short_ms(profile.step_ms), one.trace.gpu ? percent_of(profile.busy_ms, profile.step_ms) : "",
         one.findings.empty() ? "" : one.findings[0].cause});
  }
  table.drop_empty_columns();
  return table;
}

Table change_table(const Explanation& explanation) {
  Table table{"Where the change comes from; a saving is negative", {"part", "ms"}};
  if (!explanation.change) return table;
  for (const auto& [part, ms] : explanation.change->parts) {
    const char* words = std::array{"matmul and convolution",
                                   "casts",
                                   "the scaler, with the idling after its sync",
                                   "layout conversion",
                                   "idle time",
                                   "waiting for input (not AMP's doing)",
                                   "the rest"}
                            .at(static_cast<std::size_t>(part));
    table.rows.push_back({words, signed_ms(ms)});
  }
  table.rows.push_back({"in all", signed_ms(explanation.change->ms)});
  return table;
}

std::vector<Table> detail_tables(const Explanation& explanation, std::size_t most_rows) {
  const Analysis& trace = explanation.trace;
  std::vector<Table> tables{step_part_table(trace),
                            collective_table(explanation),
                            trace_phase_table(trace),
                            class_table(trace),
                            kernel_table(trace, most_rows),
                            top_operation_table(trace, most_rows),
                            rate_table(explanation.rates, most_rows)};
  if (explanation.ranks) tables.insert(tables.begin(), rank_table(*explanation.ranks, most_rows));
  if (!explanation.change) return tables;
  for (Table& table : tables) table.title += " (second trace)";
  tables.insert(tables.begin(), changed_operation_table(*explanation.change, most_rows));
  return tables;
}

}  // namespace ampbench
