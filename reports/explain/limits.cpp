// Where the figures come from, and what they cannot tell.
#include "harness/core/text.h"
#include "reports/explain/explanation.h"

namespace ampbench {
namespace {

using timeline::Origin;
using timeline::StepSource;

std::string step_limit(const timeline::Analysis& analysis) {
  const char* remedy = analysis.origin == Origin::nsight_systems || analysis.origin == Origin::nvprof
                           ? "wrap each step in an NVTX range named \"step\""
                           : "give the profiler a schedule, and call its step() in the loop";
  if (analysis.step_source == StepSource::none)
    return fmt::format("No steps were found, so the figures cover the whole trace, warm-up and all; {}.",
                       remedy);
  if (analysis.step_source == StepSource::repetition)
    return fmt::format(
        "There are no markers, so a step is taken to be the run of kernels that repeats, which may be only a "
        "layer; to be sure, {}.",
        remedy);
  return "";
}

std::string steps_set_aside(const timeline::Analysis& analysis) {
  constexpr std::array kWords{
      "", "warm-up", "compilation", "evaluation", "recorded only in part", "far longer than any other"};
  std::vector<std::string> parts;
  for (std::size_t kind = 1; kind < kWords.size(); ++kind) {
    double longest_us = 0;
    for (const timeline::StepFigures& step : analysis.steps) {
      if (step.kind == static_cast<timeline::StepKind>(kind)) longest_us = std::max(longest_us, step.span_us);
    }
    if (const int count = analysis.steps_of_kind(static_cast<timeline::StepKind>(kind)); count > 0)
      parts.push_back(fmt::format("{} as {} ({}{} ms)", count, kWords.at(kind), count > 1 ? "up to " : "",
                                  milliseconds_text(longest_us / 1000)));
  }
  return parts.empty() ? "" : "; set aside: " + join(parts, ", ");
}

}  // namespace

// Never the file's name: PyTorch's handler names it after the host.
std::string trace_sentence(const timeline::Analysis& analysis) {
  const char* origin = analysis.origin == Origin::ampbench  ? "an ampbench"
                       : analysis.origin == Origin::pytorch ? "a PyTorch"
                       : analysis.origin == Origin::nvprof  ? "an nvprof"
                                                            : "an Nsight Systems";
  const char* found_by = std::array{"the profiler's markers",
                                    "the scaler's updates",
                                    "the optimizer's steps",
                                    "the DataLoader's calls",
                                    "your labels",
                                    "the backward passes",
                                    "repetition",
                                    ""}
                             .at(static_cast<std::size_t>(analysis.step_source));
  const std::size_t steps = analysis.steps.size();
  return fmt::format(
      "{} trace {}{}", origin,
      !analysis.gpu                ? "with no GPU events"
      : analysis.gpu->name.empty() ? "of an unnamed GPU"
                                   : "of " + analysis.gpu->name,
      steps == 0
          ? ""
          : fmt::format(", with {} step{} found by {}", steps, steps == 1 ? "" : "s",
                        analysis.case_name.empty() ? found_by : "ampbench's own ranges, without warm-up") +
                steps_set_aside(analysis));
}

bool hides_skipped_steps(const timeline::Analysis& analysis) {
  return analysis.clues.optimizer.fused && analysis.loop.scaler_updates > 0;
}

std::vector<std::string> caveats_of(const timeline::Analysis& analysis) {
  const timeline::Usage& step = analysis.profile.step;
  std::vector<std::string> caveats;
  for (const std::string& warning : analysis.warnings) {
    caveats.push_back(as_sentence(warning));
    if (caveats.back().ends_with("?.")) caveats.back().pop_back();
  }
  if (step.unknown_ms > 0.1 * step.kernel_ms ||
      (step.unknown_ms > 0.5 * step.matmul_ms && step.unknown_ms > 0.02 * step.kernel_ms)) {
    caveats.push_back(
        fmt::format("Unknown kernels take {} of kernel time. If they are matmuls, the precision and the gain "
                    "may be other than this says.",
                    share_text(step.unknown_ms, step.kernel_ms)));
  }
  if (hides_skipped_steps(analysis)) {
    caveats.emplace_back(
        "A fused optimizer skips a step on the device, unseen, so every step here may have overflowed. Print "
        "scaler.get_scale(): it halves at each skip.");
  }
  return caveats;
}

std::vector<std::string> limits_of(const timeline::Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  const bool from_nsys = analysis.origin == Origin::nsight_systems || analysis.origin == Origin::nvprof;
  std::vector<std::string> limits;
  const auto add_if = [&](bool applies, const std::string& text) {
    if (applies) limits.push_back(text);
  };
  add_if(!analysis.gpu && analysis.clues.launches == 0 && analysis.foreign_events == 0,
         fmt::format("There are no GPU events, so kernels, tensor cores and idle time cannot be told, and "
                     "times are the CPU's; for a run on a GPU, {}.",
                     from_nsys ? "record with nsys profile --trace=cuda,nvtx"
                     : analysis.origin == Origin::pytorch
                         ? "add ProfilerActivity.CUDA to the profiler's activities"
                         : "check that CUPTI is installed"));
  if (const std::string limit = step_limit(analysis); !limit.empty()) limits.push_back(limit);
  if (analysis.origin != Origin::ampbench && analysis.case_name.empty()) {
    add_if(
        !analysis.has_operations,
        fmt::format(
            "There are no framework operations, so the loop's order cannot be checked, and phases come from "
            "labels alone; {}.",
            from_nsys ? "run under torch.autograd.profiler.emit_nvtx(record_shapes=True)"
                      : "add ProfilerActivity.CPU to the profiler's activities"));
    add_if(analysis.has_operations && !analysis.has_shapes,
           "There are no shapes, so TFLOP/s and misaligned sizes cannot be told; record with "
           "record_shapes=True.");
  }
  add_if(profile.graph_ms > 0,
         "CUDA graphs were recorded whole, so their kernels cannot be told; record with "
         "nsys profile --cuda-graph-trace=node.");
  add_if(profile.of(timeline::IdleCause::queued) > 0.2 * profile.step_ms,
         fmt::format("For {} of the step the GPU shows nothing, although its next work was queued. It may be "
                     "running kernels that the "
                     "profiler missed, as in a CUDA graph, or another process's; Nsight Systems shows both.",
                     share_text(profile.of(timeline::IdleCause::queued), profile.step_ms)));
  add_if(analysis.feeds > 1 && !analysis.rank,
         fmt::format("Of {} GPUs or processes, this describes the busiest; only the totals cover all.",
                     analysis.feeds));
  limits.emplace_back(
      "Profiling inflates CPU time, and with it the GPU's idling; kernel times are close to the truth.");
  return limits;
}

}  // namespace ampbench
