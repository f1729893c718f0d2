#include "harness/core/text.h"
#include "harness/findings/rule_list.h"

namespace ampbench::rules {
namespace {

using timeline::IdleCause;

std::string of_the_step(const Evidence& seen, double ms) {
  return fmt::format("{} of the {} ms {}", share_text(ms, seen.step_ms), milliseconds_text(seen.step_ms),
                     seen.unit);
}

std::string times_text(int count) { return count == 1 ? "once" : fmt::format("{} times", count); }

Outcome search_in_run(const Evidence& seen, const SearchResult& search) {
  const double cost = search.build_ms + search.trial_ms;
  const auto sizes = static_cast<double>(search.ms_by_input_size.size());
  if (sizes > 1 && cost / sizes > search.gain_ms) {
    return Diagnosis{
        fmt::format(
            "the search is paid again for each of {} input sizes, at {} ms each, and gains {} ms a step",
            sizes, milliseconds_text(cost / sizes), milliseconds_text(search.gain_ms)),
        "Pad inputs to a few fixed sizes, or turn the search (cudnn.benchmark) off", cost / sizes};
  }
  if (!search.payback_steps || search.gain_ms < 0.05 * seen.step_ms) return std::nullopt;
  return Diagnosis{
      fmt::format(
          "the heuristic's algorithms lose {} ms a step to the search's, which pays back after {} steps",
          milliseconds_text(search.gain_ms), *search.payback_steps),
      "Set torch.backends.cudnn.benchmark = True, if the input size is fixed", search.gain_ms};
}

}  // namespace

Outcome loop_order(const Evidence& seen) {
  std::vector<std::string> mistakes;
  if (const int count = seen.loop.clips_before_unscale; count > 0) {
    mistakes.push_back(
        fmt::format("gradients are clipped before they are unscaled ({}), so the limit is too tight by "
                    "the loss scale",
                    times_text(count)));
  }
  if (const int count = seen.loop.clears_before_step; count > 0) {
    mistakes.push_back(
        fmt::format("gradients are cleared between backward and the optimizer's step ({}), so it has "
                    "none to apply",
                    times_text(count)));
  }
  if (mistakes.empty()) return std::nullopt;
  return Diagnosis{join(mistakes, "; "), kRightLoopOrder, seen.step_ms};
}

// A scaler that has settled skips about one step in 2,000.
Outcome overflow(const Evidence& seen) {
  const int skipped = seen.loop.skipped_steps;
  if (skipped < 2 || skipped * 5 < seen.loop.scaler_updates) return std::nullopt;
  return Diagnosis{
      fmt::format("the scaler found infinite gradients and skipped {} of {} steps, which is normal only in "
                  "the first dozen or so of a run",
                  skipped, seen.loop.scaler_updates),
      "Use BF16, or keep the layer that overflows in FP32; `ampbench accuracy` finds it",
      seen.step_ms * skipped / seen.loop.scaler_updates};
}

Outcome input_bound(const Evidence& seen) {
  if (seen.input_ms < 0.1 * seen.step_ms) return std::nullopt;
  return Diagnosis{"the device waits for its next batch for " + of_the_step(seen, seen.input_ms),
                   "Give the DataLoader more workers, decode ahead of time, and use pin_memory=True with "
                   "non_blocking=True",
                   seen.input_ms};
}

Outcome launch_bound(const Evidence& seen) {
  const std::string advice =
      "Use a larger batch, CUDA graphs, torch.compile or a fused optimizer; AMP's casts only add launches";
  const double idle_ms = seen.profile ? seen.profile->of(IdleCause::host) : 0;
  if (seen.profile && idle_ms >= 0.2 * seen.step_ms) {
    return Diagnosis{
        fmt::format("the GPU is idle for {}, waiting for the host's next launch; there are {:.0f} kernels, "
                    "and the median one takes {:.1f} us",
                    of_the_step(seen, idle_ms), seen.profile->step.kernels, seen.profile->median_kernel_us),
        advice, idle_ms};
  }
  if (!seen.host_bound) return std::nullopt;
  return Diagnosis{
      fmt::format("the host issues work for most of the {} ms step, and the GPU keeps up with it",
                  milliseconds_text(seen.step_ms)),
      advice, std::nullopt};
}

Outcome host_sync(const Evidence& seen) {
  if (!seen.profile || seen.profile->of(IdleCause::sync) < 0.03 * seen.step_ms) return std::nullopt;
  const timeline::StepProfile& profile = *seen.profile;
  const auto worst = std::ranges::max_element(
      profile.phases, {}, [](const auto& entry) { return entry.second.idle_after_sync_ms; });
  const Phase phase = worst != profile.phases.end() ? worst->first : Phase::forward;
  const char* advice =
      phase == Phase::scaler  ? "Pass fused=True to the optimizer, or use BF16, which needs no scaler"
      : phase == Phase::input ? "Copy batches from pinned memory, with non_blocking=True"
      : phase == Phase::loss_read
          ? "Call .item() less often: sum the loss on the GPU, and read it every so many steps"
          : "Remove the synchronize(), .cpu() or data-dependent shape; "
            "torch.cuda.set_sync_debug_mode(1) finds it";
  return Diagnosis{
      fmt::format("the GPU is idle for {} after the host has waited for it, most of all in the {} phase. The "
                  "{} ms of waiting itself is the GPU's work, and no loss",
                  of_the_step(seen, profile.of(IdleCause::sync)), name_of(phase),
                  milliseconds_text(profile.step.wait_ms)),
      advice, profile.of(IdleCause::sync)};
}

Outcome communication(const Evidence& seen) {
  if (!seen.profile || seen.profile->exposed_communication_ms < 0.1 * seen.step_ms) return std::nullopt;
  const double ms = seen.profile->exposed_communication_ms;
  return Diagnosis{
      "for " + of_the_step(seen, ms) + ", the GPU only communicates or waits for its peers",
      "Accumulate gradients under no_sync(), compress them to 16 bits, or look for a slower rank", ms};
}

Outcome autotune(const Evidence& seen) {
  if (seen.search) return search_in_run(seen, *seen.search);
  if (seen.search_ms < 0.05 * seen.step_ms) return std::nullopt;
  return Diagnosis{
      fmt::format(
          "convolutions searched for an algorithm {}{}, which takes {}", times_text(seen.searches),
          seen.searched_shapes > 0 ? fmt::format(", with {} distinct shapes", seen.searched_shapes) : "",
          of_the_step(seen, seen.search_ms)),
      "If input sizes vary, pad them to a few, or turn cudnn.benchmark off; if not, profile after warm-up",
      seen.search_ms};
}

Outcome noise(const Evidence& seen) {
  const std::string warm_up = "Profile later steps, with torch.profiler.schedule(wait=5, warmup=5, active=5)";
  const double start_up_ms = seen.profile ? seen.profile->of(IdleCause::start_up) : 0;
  if (start_up_ms >= 0.1 * seen.step_ms) {
    return Diagnosis{"the GPU waits for allocations and first calls for " + of_the_step(seen, start_up_ms) +
                         ", so this is not a steady state",
                     warm_up + "; and do not call empty_cache() in the loop", start_up_ms};
  }
  // One outlier: steps that alternate, as with gradient accumulation, are no noise.
  std::vector<double> steps = seen.steps_ms;
  std::ranges::sort(steps, std::greater());
  if (steps.size() > 2 && steps[0] > 3 * steps[1]) {
    return Diagnosis{
        fmt::format("one step takes {} ms and no other more than {}, so the mean step is too long",
                    milliseconds_text(steps[0]), milliseconds_text(steps[1])),
        warm_up, (steps[0] - steps[1]) / static_cast<double>(steps.size())};
  }
  const double width = seen.speedup ? (seen.speedup->high - seen.speedup->low) / seen.speedup->median : 0;
  if (!seen.speedup || seen.speedup->verdict != Verdict::unclear || width < 0.2) return std::nullopt;
  return Diagnosis{
      fmt::format("its speed-up lies anywhere from {:.2f}x to {:.2f}x{}", seen.speedup->low,
                  seen.speedup->high,
                  seen.throttling.empty() ? "" : ", and the GPU throttled: " + join(seen.throttling, ", ")),
      "Stop other work on the machine, and raise --budget", std::nullopt};
}

}  // namespace ampbench::rules
