#include "harness/catalogue/forecast/planned_case.h"

#include <algorithm>
#include <limits>

#include "harness/catalogue/forecast/intervals.h"
#include "harness/catalogue/forecast/warnings.h"
#include "harness/catalogue/roofline.h"
#include "harness/core/text.h"

namespace ampbench::forecast {
namespace {

// Error correction takes a sixteenth of a server card's GDDR. The driver and the CUDA context take a little
// more.
double usable_bytes(const GpuModel& gpu) {
  return (gpu.memory_gb * (gpu.has_hbm() || gpu.is_for_desktops() ? 0.985 : 0.925) - 0.4) * (1 << 30);
}

std::optional<Index> largest_batch(const Step& step, double bytes) {
  double largest = std::numeric_limits<double>::infinity();
  for (const MemoryLine& line : step.memory_lines) {
    if (line.fixed_bytes > bytes) return 0;
    if (line.sample_bytes > 0) largest = std::min(largest, (bytes - line.fixed_bytes) / line.sample_bytes);
  }
  return largest < 1e15 ? std::optional(static_cast<Index>(largest)) : std::nullopt;
}

void add_unknowns(const Card& card, const Step& step, Forecast& forecast) {
  std::map<std::string, double> unknown_ms;
  double calls = 0;
  for (const Work& work : step.work) {
    calls += work.count;
    if (work.known) continue;
    unknown_ms[work.name] += work_ms(card, work);
    forecast.unknown_share += work_ms(card, work) / forecast.gpu_ms;
    forecast.unknown_call_share += work.count;
  }
  forecast.unknown_call_share /= calls;
  for (const auto& entry : unknown_ms) forecast.unknown_operations.push_back(entry.first);
  std::ranges::stable_sort(forecast.unknown_operations, std::greater(),
                           [&](const std::string& name) { return unknown_ms[name]; });
}

Estimate speedup_of(const StepTime& before, const StepTime& after, const OwnTime& own, const Doubt& doubt) {
  const double work_ms = combined(after.gpu_ms, after.cpu_ms, {}).step_ms;
  const Estimate ratio = speedup_estimate(1, before.risks_cpu_bound() || after.risks_cpu_bound(), doubt);
  const auto with = [&](double share) {
    return before.step_ms / std::max(work_ms / share + own.input_wait_ms + own.fixed_ms, own.loader_ms);
  };
  Estimate speedup{before.step_ms / after.step_ms, with(ratio.low), with(ratio.high)};
  // A baseline that the CPU already holds back promises nothing.
  if (limit_of(before, own) != "gpu") speedup.low = std::min(speedup.low, 1.0);
  return speedup;
}

Forecast forecast_of(const PlannedCase& planned, const Card& card, const Doubt& doubt) {
  const StepTime time = step_time(card, planned.step);
  const StepTime before = step_time(card, planned.baseline_step);
  Forecast forecast{.step_ms = step_estimate(time, planned.step.own, doubt),
                    .baseline = planned.baseline,
                    .gpu_ms = time.gpu_ms,
                    .cpu_ms = time.cpu_ms,
                    .limit = limit_of(time, planned.step.own),
                    .findings = warnings_about(card, planned.step, time, planned.measuring)};
  // Equal times mean equal kernels, as with TF32 allowed where nothing can use it.
  if (before.gpu_ms != time.gpu_ms || before.cpu_ms != time.cpu_ms)
    forecast.speedup = speedup_of(before, time, planned.step.own, doubt);
  add_unknowns(card, planned.step, forecast);
  return forecast;
}

}  // namespace

CaseResult bounded_case(const PlannedCase& planned, const GpuModel& gpu) {
  const Precision precision = planned.spec.settings.precision;
  CaseResult result = unplanned_case(planned.spec, gpu);
  result.parameters = planned.parameters;
  // PyTorch takes BF16 from Maxwell on, which our own engine does not.
  if (precision == Precision::bf16 && gpu.capability >= 50) result.reason.clear();
  if (!planned.refusal.empty()) result.reason = planned.refusal;
  if (!result.reason.empty()) {
    result.status = Status::unsupported;
    return result;
  }
  if (planned.step.peak_bytes) result.peak_bytes = static_cast<std::uint64_t>(*planned.step.peak_bytes);
  if (!gpu.listed) return result;
  if (planned.step.peak_bytes > usable_bytes(gpu)) {
    result.status = Status::out_of_memory;
    result.reason = "it would not fit";
    return result;
  }
  std::map<Phase, double> bounds;
  for (const Work& work : planned.step.work) bounds[work.phase] += lower_bound_ms(gpu, work);
  result.timing = timing_of(bounds);
  return result;
}

void add_forecast(const PlannedCase& planned, const GpuModel& gpu, CaseResult& result) {
  ModelDetails& model = *result.model;
  if (result.status == Status::unsupported) return;
  model.notes = planned.step.notes;
  if (!gpu.listed) {
    model.notes.emplace_back(
        "The catalogue has no figures for this card, so there is no forecast. Describe it in a file, and "
        "pass --gpu FILE.toml.");
    return;
  }
  model.largest_batch = largest_batch(planned.step, usable_bytes(gpu));
  if (result.status != Status::ok || planned.step.work.empty()) return;
  if (planned.step.peak_bytes > 0.85 * usable_bytes(gpu))
    model.notes.emplace_back(
        "Memory is tight: cuDNN's workspace and the allocator's gaps come on top, and may not fit.");
  if (planned.spec.settings.precision == Precision::bf16 && gpu.capability < 80)
    model.notes.emplace_back(
        "Before Ampere, PyTorch runs BF16 slowly, with no tensor cores and no cuDNN. Use fp16 there.");
  if (gpu.capability < 50)
    model.notes.emplace_back(
        "PyTorch's builds for CUDA 12 and later do not run on Kepler; it needs one for CUDA 11.");
  const Card card(gpu);
  Doubt doubt = doubt_about(card, gpu, planned.step);
  // What is not known of the GPU matters only as far as the GPU sets the pace.
  const StepTime time = step_time(card, planned.step);
  doubt.widening = 1 + (doubt.widening - 1) * std::min(1.0, 2 * time.gpu_ms / time.step_ms);
  if (!doubt.reasons.empty())
    model.notes.push_back(
        fmt::format("The interval is wider, since we have no published timings to check it against for {}.",
                    join(doubt.reasons, ", or ")));
  model.forecast = forecast_of(planned, card, doubt);
  Estimate& ms = model.forecast->step_ms;
  ms.low = std::min(ms.median, std::max(ms.low, result.timing->step_ms.median));
}

}  // namespace ampbench::forecast
