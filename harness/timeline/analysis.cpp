#include "harness/timeline/analysis.h"

#include <array>

#include "harness/timeline/own_ranges.h"
#include "harness/timeline/steady.h"

namespace ampbench::timeline {
namespace {

constexpr std::array kUsageFigures{
    &Usage::kernels,    &Usage::kernel_ms, &Usage::tensor_core_ms,     &Usage::matmul_ms,
    &Usage::unknown_ms, &Usage::idle_ms,   &Usage::idle_after_sync_ms, &Usage::host_ms,
    &Usage::wait_ms};

void add_kernel(const Focus& focus, const Work& item, Phase phase, bool scales_for_fp8, StepProfile& sums) {
  const double ms = to_ms(item.time().length());
  KernelClass kind = item.facts->kind;
  // Old optimizers use plain elementwise kernels, and clipping borrows the new ones'.
  if (kind == KernelClass::elementwise && phase == Phase::optimizer) kind = KernelClass::optimizer;
  if (scales_for_fp8 && !item.facts->is_matmul() && kind != KernelClass::communication)
    kind = KernelClass::quantize;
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
  // Muon and Shampoo multiply in a type of their own, which is not the model's precision.
  if (phase == Phase::optimizer && item.launch != nullptr && item.launch->in_optimizer) return;
  sums.arithmetic_ms[type] += ms;
  if (kind == KernelClass::matmul && is_16_bit(type) && !item.facts->memory_bound) sums.plain_16_bit_ms += ms;
}

void add_work(const Focus& focus, const Loop& loop, const Steps& steps, const Coverage& scaling,
              StepProfile& sums) {
  std::vector<Nanos> lengths;
  for (const Work& item : focus.work) {
    const auto launched = focus.launch_time(item);
    if (!steps.at(launched)) continue;
    if (item.event->kind == GpuEvent::Kind::graph) sums.graph_ms += to_ms(item.time().length());
    if (!item.is_kernel()) continue;
    lengths.push_back(item.time().length());
    const Nanos time = launched.value_or(item.event->start);
    add_kernel(focus, item, loop.phases.at(time), scaling.holds(time), sums);
  }
  if (lengths.empty()) return;
  const auto middle = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, middle);
  sums.median_kernel_us = to_us(*middle);
}

std::vector<StepFigures> figures_of(const Focus& focus, const Steps& steps) {
  if (steps.source == StepSource::none) return {};
  std::vector<StepFigures> figures;
  for (const Step& step : steps.list) {
    figures.push_back({.step_us = to_us(step.host.length()),
                       .span_us = to_us(step.span.length()),
                       .busy_us = to_us(focus.busy.within(step.span)),
                       .kind = step.kind});
  }
  std::vector<Nanos> times(figures.size());
  for (const Work& item : focus.work) {
    const auto index = steps.at(focus.launch_time(item));
    if (!index || !item.is_kernel()) continue;
    ++figures[*index].kernels;
    times[*index] += item.time().length();
    figures[*index].kernel_us = to_us(times[*index]);
  }
  return figures;
}

void add_steps(const Focus& focus, const Loop& loop, const Steps& steps, StepProfile& sums) {
  std::vector<Interval> waits;
  for (const HostNode& node : focus.host) {
    if (node.waits || node.blocked) waits.push_back(node.time());
  }
  const Coverage waiting(std::move(waits));
  for (const Step& step : steps.list) {
    sums.step_ms += to_ms(step.span.length());
    sums.busy_ms += to_ms(focus.busy.within(step.span));
    loop.phases.split(step.host, [&](Phase phase, Interval piece) {
      sums.phases[phase].wait_ms += to_ms(waiting.within(piece));
      sums.phases[phase].host_ms += to_ms(piece.length() - waiting.within(piece));
    });
  }
}

void average(StepProfile& sums, double steps) {
  for (double* figure :
       {&sums.step_ms, &sums.busy_ms, &sums.plain_16_bit_ms, &sums.casts_to_16_bits, &sums.graph_ms})
    *figure /= steps;
  for (auto& [phase, usage] : sums.phases) {
    for (const auto figure : kUsageFigures) {
      usage.*figure /= steps;
      sums.step.*figure += usage.*figure;
    }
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
      if (operation.phase != Phase::optimizer) profile.arithmetic_ms[operation.type] += operation.ms;
    }
    if (role == Role::cast && operation.phase != Phase::input)
      profile.class_ms[KernelClass::cast] += operation.ms;
    if (role == Role::unscale || role == Role::update_scale)
      profile.class_ms[KernelClass::scaler] += operation.ms;
  }
}

// ROCm numbers the CPUs first, so a kernel's device is not the list's. That matters only if the cards differ.
Gpu focused_gpu(const Focus& focus) {
  const auto& gpus = focus.timeline.gpus;
  const bool all_alike =
      !gpus.empty() && std::ranges::all_of(gpus, [&](const Gpu& gpu) { return gpu.name == gpus[0].name; });
  if (all_alike) return {.device = focus.device, .name = gpus[0].name, .capability = gpus[0].capability};
  const auto found = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
    return gpu.device == focus.device && gpu.process.value_or(focus.process) == focus.process;
  });
  const bool is_rocm = std::ranges::any_of(focus.host, [&](const HostNode& node) {
    return node.is_call() && focus.name(node).starts_with("hip");
  });
  return found != gpus.end() && !is_rocm ? *found : Gpu{focus.device};
}

// A helper that touches a GPU now and then is no rank.
std::vector<Scope> ranks_in(const Timeline& timeline) {
  std::map<std::uint16_t, Nanos> times;
  Nanos most = 0;
  for (const GpuEvent& event : timeline.gpu)
    most = std::max(most, times[event.process] += event.end - event.start);
  std::vector<Scope> ranks;
  for (const auto& [process, time] : times) {
    if (time >= most / 20) ranks.push_back({.process = process});
  }
  return ranks;
}

}  // namespace

Analysis analyse(const Timeline& timeline, const Scope& scope) {
  const Focus focus(timeline, scope);
  const Loop loop = read_loop(focus);
  Steps all_steps = find_steps(focus, loop);
  const Steps steps = steady_steps(focus, loop, searches_in(focus, all_steps).time, all_steps);
  const Searches searches = searches_in(focus, steps);
  const Coverage scaling = time_scaling_for_fp8(focus);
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
                    .steps = figures_of(focus, all_steps),
                    .loop = loop.counts,
                    .searches = searches.count,
                    .searched_shapes = searches.distinct_shapes,
                    .search_ms = to_ms(searches.time.total()) / count,
                    .operations = operations_in(focus, loop, steps),
                    .kernels = kernels_in(focus, steps),
                    .sketch = sketch_of(focus, loop, steps),
                    .busy = busy_parts(focus, steps),
                    .clues = clues_in(focus, loop, all_steps, steps),
                    .case_name = scope.case_name,
                    .foreign_events = timeline.foreign_events,
                    .lost_events = timeline.lost_events,
                    .cut_short = timeline.cut_short,
                    .world_size = timeline.world_size};
  if (timeline.ranks.contains(focus.process)) analysis.rank = timeline.ranks.at(focus.process);
  StepProfile& profile = analysis.profile;
  add_steps(focus, loop, steps, profile);
  add_work(focus, loop, steps, scaling, profile);
  if (!focus.work.empty()) {
    analysis.gpu = focused_gpu(focus);
    analysis.idling = add_idle_time(focus, loop, steps, searches.time, profile);
  } else if (scaling.total() > 0) {
    for (const Step& step : steps.list)
      profile.class_ms[KernelClass::quantize] += to_ms(scaling.within(step.host));
  }
  average(profile, count);
  profile.exposed_communication_ms = analysis.busy.of(BusyPart::communication);
  if (focus.work.empty()) add_host_work(analysis.operations, profile);
  return analysis;
}

std::vector<Analysis> analyse_each(const Timeline& timeline) {
  constexpr std::size_t kMostScopes = 4096;  // Each takes a pass over the whole timeline.
  std::vector<Scope> scopes = cases_in(timeline);
  if (scopes.empty()) scopes = ranks_in(timeline);
  if (scopes.empty() || scopes.size() > kMostScopes) scopes = {Scope{}};
  std::vector<Analysis> analyses;
  analyses.reserve(scopes.size());
  for (const Scope& scope : scopes) analyses.push_back(analyse(timeline, scope));
  return analyses;
}

}  // namespace ampbench::timeline
