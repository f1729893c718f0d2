#include "harness/timeline/analysis.h"

#include <array>

#include "harness/timeline/idle.h"
#include "harness/timeline/inputs.h"

namespace ampbench::timeline {
namespace {

constexpr std::array kUsageFigures{
    &Usage::kernels,    &Usage::kernel_ms, &Usage::tensor_core_ms,     &Usage::matmul_ms,
    &Usage::unknown_ms, &Usage::idle_ms,   &Usage::idle_after_sync_ms, &Usage::host_ms,
    &Usage::wait_ms};

Coverage time_at_work(const Focus& focus, bool with_communication) {
  std::vector<Interval> times;
  times.reserve(focus.work.size());
  for (const Work& item : focus.work) {
    if (with_communication || item.facts->kind != KernelClass::communication) times.push_back(item.time());
  }
  return Coverage(std::move(times));
}

void add_kernel(const Focus& focus, const Work& item, Phase phase, StepProfile& sums) {
  const double ms = to_ms(item.time().length());
  KernelClass kind = item.facts->kind;
  // Old optimizers use plain elementwise kernels, and clipping borrows the new ones'.
  if (kind == KernelClass::elementwise && phase == Phase::optimizer) kind = KernelClass::optimizer;
  Usage& usage = sums.phases[phase];
  ++usage.kernels;
  usage.kernel_ms += ms;
  sums.class_ms[kind] += ms;
  if (kind == KernelClass::unknown) usage.unknown_ms += ms;
  if (kind == KernelClass::tensor_core) usage.tensor_core_ms += ms;
  if (kind == KernelClass::cast && is_16_bit(item.facts->type)) ++sums.casts_to_16_bits;
  if (!item.facts->is_matmul()) return;
  const Arithmetic type = focus.arithmetic_of(item);
  usage.matmul_ms += ms;
  sums.arithmetic_ms[type] += ms;
  if (kind == KernelClass::matmul && is_16_bit(type) && !item.facts->memory_bound) sums.plain_16_bit_ms += ms;
}

void add_work(const Focus& focus, const Loop& loop, const Steps& steps, Analysis& analysis) {
  std::vector<Nanos> lengths;
  std::vector<Nanos> step_times(steps.list.size());
  for (const Work& item : focus.work) {
    const auto launched = focus.launch_time(item);
    const auto index = steps.at(launched);
    if (index && item.event->kind == GpuEvent::Kind::graph)
      analysis.profile.graph_ms += to_ms(item.time().length());
    if (!index || !item.is_kernel()) continue;
    ++analysis.steps[*index].kernels;
    step_times[*index] += lengths.emplace_back(item.time().length());
    add_kernel(focus, item, loop.phases.at(launched.value_or(item.event->start)), analysis.profile);
  }
  for (std::size_t i = 0; i < step_times.size(); ++i) analysis.steps[i].kernel_us = to_us(step_times[i]);
  if (lengths.empty()) return;
  const auto middle = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, middle);
  analysis.profile.median_kernel_us = to_us(*middle);
}

void add_steps(const Focus& focus, const Loop& loop, const Steps& steps, const Coverage& busy,
               Analysis& analysis) {
  std::vector<Interval> waits;
  for (const HostNode& node : focus.host) {
    if (node.waits) waits.push_back(node.time());
  }
  const Coverage waiting(std::move(waits));
  const Coverage computing = time_at_work(focus, false);
  StepProfile& sums = analysis.profile;
  for (const Step& step : steps.list) {
    analysis.steps.push_back({.step_us = to_us(step.host.length()),
                              .span_us = to_us(step.span.length()),
                              .busy_us = to_us(busy.within(step.span))});
    sums.step_ms += to_ms(step.span.length());
    sums.busy_ms += to_ms(busy.within(step.span));
    sums.exposed_communication_ms += to_ms(busy.within(step.span) - computing.within(step.span));
    loop.phases.split(step.host, [&](Phase phase, Interval piece) {
      sums.phases[phase].wait_ms += to_ms(waiting.within(piece));
      sums.phases[phase].host_ms += to_ms(piece.length() - waiting.within(piece));
    });
  }
}

void average(StepProfile& sums, double steps) {
  for (double* figure : {&sums.step_ms, &sums.busy_ms, &sums.plain_16_bit_ms, &sums.casts_to_16_bits,
                         &sums.exposed_communication_ms, &sums.graph_ms})
    *figure /= steps;
  for (auto& [phase, usage] : sums.phases) {
    for (const auto figure : kUsageFigures) sums.step.*figure += usage.*figure /= steps;
  }
  for (auto& entry : sums.class_ms) entry.second /= steps;
  for (auto& entry : sums.arithmetic_ms) entry.second /= steps;
  for (auto& entry : sums.idle_ms) entry.second /= steps;
}

// With no GPU, the operations are the work.
void add_host_work(const std::vector<Operation>& operations, StepProfile& profile) {
  for (const Operation& operation : operations) {
    const Role role = operation.role;
    if (role == Role::matmul) {
      profile.class_ms[KernelClass::matmul] += operation.ms;
      profile.arithmetic_ms[operation.type] += operation.ms;
    }
    if (role == Role::cast && operation.phase != Phase::input)
      profile.class_ms[KernelClass::cast] += operation.ms;
    if (role == Role::unscale || role == Role::update_scale)
      profile.class_ms[KernelClass::scaler] += operation.ms;
  }
}

Gpu focused_gpu(const Focus& focus) {
  const auto& gpus = focus.timeline.gpus;
  const auto found = std::ranges::find(gpus, focus.device, &Gpu::device);
  return found != gpus.end() ? *found : Gpu{focus.device};
}

}  // namespace

Analysis analyse(const Timeline& timeline, const Scope& scope) {
  const Focus focus(timeline, scope);
  const Loop loop = read_loop(focus);
  const Steps steps = find_steps(focus, loop);
  const Coverage busy = time_at_work(focus, true);
  const Searches searches = searches_in(focus, steps);
  const auto count = static_cast<double>(steps.list.size());
  Analysis analysis{.origin = timeline.origin,
                    .feeds = focus.feeds,
                    .has_calls = focus.has_calls,
                    .has_operations = focus.has_operations,
                    .has_shapes = std::ranges::any_of(
                        timeline.host, [](const HostEvent& event) { return event.shapes != 0; }),
                    .warnings = timeline.warnings,
                    .totals = totals_of(focus),
                    .step_source = steps.source,
                    .loop = loop.counts,
                    .searches = searches.count,
                    .searched_shapes = searches.distinct_shapes,
                    .search_ms = to_ms(searches.time.total()) / count,
                    .operations = operations_in(focus, loop, steps),
                    .kernels = kernels_in(focus, steps),
                    .sketch = sketch_of(focus, loop, steps, busy)};
  add_steps(focus, loop, steps, busy, analysis);
  add_work(focus, loop, steps, analysis);
  if (!focus.work.empty()) {
    analysis.gpu = focused_gpu(focus);
    add_idle_time(focus, loop, steps, busy, searches.time, analysis.profile);
  }
  average(analysis.profile, count);
  if (focus.work.empty()) add_host_work(analysis.operations, analysis.profile);
  if (steps.source == StepSource::none) analysis.steps.clear();
  return analysis;
}

}  // namespace ampbench::timeline
