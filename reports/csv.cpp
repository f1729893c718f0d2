#include "reports/csv.h"

#include <cmath>
#include <functional>
#include <set>

#include "harness/core/text.h"
#include "harness/results/axes.h"
#include "reports/figure_text.h"

namespace ampbench {
namespace {

// Collects a row's cells with their columns' names, so that header and rows cannot drift apart.
class CsvRow {
 public:
  // So that a spreadsheet takes it neither for a formula nor for two cells.
  static std::string quoted(const std::string& raw) {
    std::string text = printable(raw);
    const std::size_t first = text.find_first_not_of(' ');
    if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string::npos)
      text.insert(0, "'");
    if (text.find_first_of(",;\"") != std::string::npos) {
      for (std::size_t at = text.find('"'); at != std::string::npos; at = text.find('"', at + 2))
        text.insert(at, "\"");
      text = '"' + text + '"';
    }
    return text;
  }

  void add(const std::string& name, const std::string& raw) { put(name, quoted(raw)); }

  template <class T>
  void add(const std::string& name, const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(name, name_of(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      put(name, std::isfinite(value) ? fmt::format("{:.9g}", value) : "");
    } else {
      put(name, fmt::format("{}", value));
    }
  }

  template <class T>
  void add(const std::string& name, const std::optional<T>& value) {
    if (!value) return put(name, "");
    add(name, *value);
  }

  // A member of something that the case may lack.
  template <class Owner, class Member>
  void add(const std::string& name, const std::optional<Owner>& owner, const Member& member) {
    if (!owner) return put(name, "");
    add(name, std::invoke(member, *owner));
  }

  std::vector<std::string> names, cells;

 private:
  void put(const std::string& name, const std::string& cell) {
    names.push_back(name);
    cells.push_back(cell);
  }
};

// Scripts may count columns, so those that came after the first release go at the end.
constexpr std::size_t kLeadingAxes = 11;

void add_axis_values(CsvRow& row, std::span<const Axis> axes, const CaseSpec& spec) {
  for (const Axis& axis : axes)
    row.add(axis.name, axis.describes(spec) ? axis.text(axis.field.get(spec)) : "");
}

void add_axes(CsvRow& row, const CaseSpec& spec) {
  row.add("workload", spec.workload);
  row.add("size", spec.size);
  add_axis_values(row, all_axes().first(kLeadingAxes), spec);
  row.add("vary_shapes", spec.vary_shapes);
  std::vector<std::string> overrides;
  for (const auto& [name, value] : spec.overrides) overrides.push_back(fmt::format("{}={}", name, value));
  row.add("set", join(overrides, " "));
  row.add("keep_fp32", join(spec.settings.keep_fp32, " "));
}

void add_phase(CsvRow& row, const std::string& name, const std::optional<Timing>& timing) {
  std::optional<PhaseResult> phase;
  if (const PhaseResult* found = timing && timing->phases ? timing->phases->find(name) : nullptr)
    phase = *found;
  row.add(name + "_synced_ms", phase, [](const PhaseResult& p) { return p.synced_ms.median; });
  row.add(name + "_device_ms", phase, &PhaseResult::device_ms);
  row.add(name + "_host_ms", phase, &PhaseResult::host_ms);
  row.add(name + "_wait_ms", phase, &PhaseResult::wait_ms);
}

// The axes and phases that programs gave the library. They come last, and only where a run has them.
class OwnColumns {
 public:
  explicit OwnColumns(Runs runs) {
    for (const Results& run : runs) {
      for (const CaseResult& result : run.cases) {
        if (result.spec.subject == SubjectKind::library) learn(result);
      }
    }
    for (std::size_t i = 0; i < kPhaseCount; ++i) phases_.erase(name_of(static_cast<Phase>(i)));
  }

  void add_to(CsvRow& row, const CaseResult& result) const {
    if (any_) row.add("cold_l2", result.spec.cold_l2);
    for (const std::string& name : axes_) {
      const auto axis = std::ranges::find(result.spec.own_axes, name, &OwnAxis::name);
      const bool has_it = axis != result.spec.own_axes.end();
      if (has_it && axis->is_number) {
        row.add("axis_" + name, std::stoll(axis->value));
      } else {
        row.add("axis_" + name, has_it ? axis->value : "");
      }
    }
    for (const std::string& name : phases_) add_phase(row, name, result.timing);
  }

 private:
  void learn(const CaseResult& result) {
    any_ = true;
    for (const OwnAxis& axis : result.spec.own_axes) axes_.insert(axis.name);
    if (!result.timing || !result.timing->phases) return;
    for (const auto& phase : *result.timing->phases) phases_.insert(phase.first);
  }

  bool any_ = false;
  std::set<std::string> axes_, phases_;
};

void add_times(CsvRow& row, const std::optional<Timing>& timing) {
  row.add("step_ms", timing, [](const Timing& t) { return t.step_ms.median; });
  row.add("step_low_ms", timing, [](const Timing& t) { return t.step_ms.low; });
  row.add("step_high_ms", timing, [](const Timing& t) { return t.step_ms.high; });
  row.add("rounds", timing, [](const Timing& t) { return t.step_ms.samples.size(); });
  for (std::size_t i = 0; i < kPhaseCount; ++i) {
    add_phase(row, name_of(static_cast<Phase>(i)), timing);
  }
  row.add("outside_phases_ms", timing, &Timing::outside_phases_ms);
  row.add("launch_bound", timing, &Timing::launch_bound);
  row.add("skipped_steps", timing, &Timing::skipped_steps);
}

void add_run_columns(CsvRow& row, const Results& run, const CaseResult& result,
                     const std::optional<OperationResult>& operation) {
  row.add("started", run.started);
  row.add("operation_ms", operation, &OperationResult::ms);
  row.add("flops_per_s", operation ? operation->flops_per_s : per_second(result.flops, result));
  row.add("bytes_per_s", operation ? operation->bytes_per_s : per_second(result.bytes, result));
  row.add("share_of_ceiling", operation, &OperationResult::share_of_ceiling);
  row.add("host", run.host);
  row.add("device_id", run.platform.device.id);
  row.add("device_uuid", run.platform.device.uuid);
  row.add("shard", run.shard, &Shard::index);
}

void add_activity(CsvRow& row, const std::optional<Activity>& activity) {
  const auto add_usage = [&](const std::string& prefix, const std::optional<timeline::Usage>& usage) {
    row.add(prefix + "kernels", usage, &timeline::Usage::kernels);
    row.add(prefix + "kernel_ms", usage, &timeline::Usage::kernel_ms);
    row.add(prefix + "tensor_core_share", usage, &timeline::Usage::tensor_core_share);
    row.add(prefix + "idle_ms", usage, &timeline::Usage::idle_ms);
  };
  add_usage("", activity ? std::optional(activity->profile.step) : std::nullopt);
  for (const Phase phase : {Phase::forward, Phase::backward, Phase::scaler, Phase::clip, Phase::optimizer}) {
    const bool has_it = activity && activity->profile.phases.contains(phase);
    add_usage(name_of(phase) + "_",
              has_it ? std::optional(activity->profile.phases.at(phase)) : std::nullopt);
  }
}

std::vector<std::string> forecast_columns() {
  return {"forecast_step_ms",     "forecast_step_ms_low",  "forecast_step_ms_high",       "forecast_speedup",
          "forecast_speedup_low", "forecast_speedup_high", "forecast_cost_of_1000_steps", "largest_batch"};
}

std::vector<std::optional<double>> forecast_cells(const CaseResult& result) {
  std::vector<std::optional<double>> cells;
  if (const Forecast* forecast = forecast_in(result)) {
    for (const Estimate& estimate : {forecast->step_ms, forecast->speedup})
      cells.insert(cells.end(), {estimate.median, estimate.low, estimate.high});
    if (forecast->cost_of_1000_steps) cells.emplace_back(forecast->cost_of_1000_steps->median);
  }
  cells.resize(forecast_columns().size());
  if (result.model && result.model->largest_batch)
    cells.back() = static_cast<double>(*result.model->largest_batch);
  return cells;
}

CsvRow case_row(const Results& run, const CaseResult& result, const OwnColumns& own,
                const std::optional<OperationResult>& operation = {}) {
  CsvRow row;
  add_axes(row, result.spec);
  row.add("source", run.platform.source);
  row.add("device", run.platform.device.name);
  row.add("status", result.status);
  row.add("reason", result.reason);
  row.add("native", result.native);
  row.add("parameters", result.parameters);
  row.add("speedup", result.speedup, &Speedup::median);
  row.add("speedup_low", result.speedup, &Speedup::low);
  row.add("speedup_high", result.speedup, &Speedup::high);
  row.add("verdict", result.speedup, &Speedup::verdict);
  row.add("baseline", result.speedup, &Speedup::baseline);
  row.add("speedup_over_torch_default", result.speedup_over_torch_default, &Speedup::median);
  add_times(row, result.timing);
  row.add("setup_ms", result.setup_ms);
  row.add("autotune_ms", result.autotune_ms);
  row.add("autotune_gain_ms", result.search, &SearchResult::gain_ms);
  row.add("autotune_payback_steps", result.search, payback_text);
  row.add("first_step_ms", result.first_step_ms);
  row.add("peak_bytes", result.peak_bytes);
  row.add("loss_first", result.loss_first);
  row.add("loss_last", result.loss_last);
  row.add("loss_scale", result.loss_scale);
  row.add("sm_low_mhz", result.clocks, &ClockSummary::sm_mhz_low);
  row.add("sm_high_mhz", result.clocks, &ClockSummary::sm_mhz_high);
  row.add("throttling", result.clocks,
          [](const ClockSummary& clocks) { return join(clocks.throttling, " "); });
  add_activity(row, result.activity);
  add_run_columns(row, run, result, operation);
  row.add("subject", result.spec.subject);
  const std::vector<std::string> columns = forecast_columns();
  const std::vector<std::optional<double>> cells = forecast_cells(result);
  for (std::size_t i = 0; i < columns.size(); ++i) row.add(columns[i], cells[i]);
  row.add("coverage", result.coverage);
  row.add("fp8_scaling_ms", result.fp8_scaling_ms);
  add_axis_values(row, all_axes().subspan(kLeadingAxes), result.spec);
  own.add_to(row, result);
  return row;
}

// A benchmark program's row has its name under `workload`, and of a case's columns only the device's.
std::string operation_line(const Results& run, const OperationResult& operation, const OwnColumns& own) {
  CsvRow row = case_row(run,
                        {.spec = {operation.name},
                         .status = operation.ms ? Status::ok : Status::unsupported,
                         .reason = operation.note},
                        own, operation);
  CsvRow of_the_run;
  add_run_columns(of_the_run, run, {}, operation);
  std::set<std::string> kept{"workload", "source", "device", "status", "reason"};
  kept.insert(of_the_run.names.begin(), of_the_run.names.end());
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (!kept.contains(row.names[i])) row.cells[i].clear();
  }
  return join(row.cells, ",") + "\r\n";
}

}  // namespace

std::string results_csv(Runs runs) {
  const OwnColumns own(runs);
  std::vector<std::string> header = case_row({}, {}, own).names;
  for (std::string& name : header) name = CsvRow::quoted(name);
  std::string text = join(header, ",") + "\r\n";
  for (const Results& run : runs) {
    for (const CaseResult& result : run.cases) text += join(case_row(run, result, own).cells, ",") + "\r\n";
    for (const OperationResult& operation : run.operations) text += operation_line(run, operation, own);
  }
  return text;
}

}  // namespace ampbench
