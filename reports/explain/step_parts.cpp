// The whole step in parts that add up, and those of them that no finding speaks for.
#include "harness/core/text.h"
#include "reports/explain/explanation.h"

namespace ampbench {

using timeline::BusyPart;
using timeline::IdleCause;

std::vector<StepPart> step_parts(const timeline::Analysis& trace) {
  constexpr std::array kBusyWords{
      "matmul, convolution and attention", "other kernels",     "unknown kernels", "whole CUDA graphs",
      "only copying to or from the CPU",   "only communicating"};
  constexpr std::array kIdleWords{
      "idle, waiting for input", "idle in an algorithm search", "idle in allocation and first calls",
      "idle after a sync",       "idle, waiting for a launch",  "idle between queued kernels"};
  std::vector<StepPart> parts;
  for (const auto& [part, ms] : trace.busy.ms)
    parts.push_back({name_of(part), kBusyWords.at(static_cast<std::size_t>(part)), ms});
  for (const auto& [cause, ms] : trace.profile.idle_ms)
    parts.push_back({"idle_" + name_of(cause), kIdleWords.at(static_cast<std::size_t>(cause)), ms});
  std::ranges::stable_sort(parts, std::greater(), &StepPart::ms);
  return parts;
}

std::vector<Hole> holes_in(const timeline::Analysis& trace, const std::vector<Finding>& findings) {
  const timeline::StepProfile& profile = trace.profile;
  const double large_ms = 0.2 * profile.step_ms;
  const auto has = [&](Cause cause) {
    return std::ranges::any_of(
        findings, [&](const Finding& finding) { return is_cause(finding, cause) && !finding.tentative; });
  };
  const auto at = [](const char* lead, const timeline::Place& place) {
    return place.text().empty() ? "" : lead + place.text();
  };
  std::vector<Hole> holes;
  if (!trace.gpu || !(large_ms > 0) || has(Cause::incomplete_trace)) return holes;
  const auto unknown =
      std::ranges::find(trace.kernels, timeline::KernelClass::unknown, &timeline::Kernel::kind);
  if (const double ms = trace.busy.of(BusyPart::unknown_kernels);
      ms >= large_ms && unknown != trace.kernels.end()) {
    holes.push_back({fmt::format("{} is in kernels that ampbench does not know, above all {}{}",
                                 share_text(ms, profile.step_ms), timeline::short_kernel_name(unknown->name),
                                 at(", launched in ", trace.clues.unknown_kernel)),
                     ms});
  }
  if (const double ms = trace.busy.of(BusyPart::graphs); ms >= large_ms)
    holes.push_back({share_text(ms, profile.step_ms) + " is in CUDA graphs that were recorded whole", ms});
  const auto place = [&](IdleCause cause) {
    return trace.idling.places.contains(cause) ? at(", while the CPU is in ", trace.idling.places.at(cause))
                                               : "";
  };
  if (const double ms = profile.of(IdleCause::queued); ms >= large_ms) {
    holes.push_back({fmt::format("for {} the GPU shows nothing although work is queued{}",
                                 share_text(ms, profile.step_ms), place(IdleCause::queued)),
                     ms});
  } else if (profile.step.idle_ms >= large_ms && std::ranges::none_of(findings, [](const Finding& finding) {
               return tier_of(finding) == Tier::costs_time;
             })) {
    const auto& [cause, most_ms] =
        *std::ranges::max_element(profile.idle_ms, {}, [](const auto& entry) { return entry.second; });
    holes.push_back(
        {fmt::format("the GPU is idle for {}, for several lesser reasons; the largest takes {} ms{}",
                     share_text(profile.step.idle_ms, profile.step_ms), milliseconds_text(most_ms),
                     place(cause)),
         profile.step.idle_ms});
  }
  std::ranges::stable_sort(holes, std::greater(), &Hole::ms);
  return holes;
}

}  // namespace ampbench
