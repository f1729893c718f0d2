// The causes that lie in start-up, and in what a recording lacks.
#include "harness/core/text.h"
#include "harness/findings/rule_list.h"

namespace ampbench::rules {
namespace {

using timeline::IdleCause;

constexpr const char* kCopyAgain = "Copy or export the file again, and check that the disk had room for it";

Outcome search_in_run(const Evidence& seen, const SearchResult& search) {
  const double cost = search.build_ms + search.trial_ms;
  const auto sizes = static_cast<double>(search.ms_by_input_size.size());
  if (sizes > 1 && cost / sizes > search.gain_ms) {
    return Diagnosis{fmt::format("the algorithm search runs again for each of {} input sizes, at {} ms each, "
                                 "and gains {} ms a step",
                                 sizes, milliseconds_text(cost / sizes), milliseconds_text(search.gain_ms)),
                     "Pad inputs to a few fixed sizes, or turn cudnn.benchmark off", cost / sizes};
  }
  if (!search.payback_steps || search.gain_ms < 0.05 * seen.step_ms) return std::nullopt;
  return Diagnosis{fmt::format("cuDNN's default algorithms take {} ms a step more than those that "
                               "cudnn.benchmark finds, and its algorithm search pays back after {} steps",
                               milliseconds_text(search.gain_ms), *search.payback_steps),
                   "Set torch.backends.cudnn.benchmark = True, if the input size is fixed", search.gain_ms};
}

Diagnosis record_later(const Evidence& seen, std::string evidence, std::optional<double> ms) {
  const timeline::Origin origin = seen.trace != nullptr ? seen.trace->origin : timeline::Origin::ampbench;
  if (origin == timeline::Origin::ampbench)
    return {std::move(evidence), "Run it again, with nothing else on the GPU", ms};
  if (origin == timeline::Origin::pytorch) {
    return {.evidence = std::move(evidence),
            .advice = "Record later steps, and call the profiler's step() after each",
            .ms = ms,
            .code = "schedule=torch.profiler.schedule(wait=5, warmup=5, active=5)"};
  }
  return {.evidence = std::move(evidence),
          .advice = fmt::format("Record several steps after warm-up, with {}",
                                origin == timeline::Origin::nvprof
                                    ? "nvprof --profile-from-start off"
                                    : "nsys profile --capture-range=cudaProfilerApi"),
          .ms = ms,
          .code = "torch.cuda.profiler.start()  # After a few steps."};
}

bool allocates_throughout(const Evidence& seen) {
  if (seen.trace == nullptr) return false;
  const int steps = seen.trace->clues.allocating_steps;
  return steps >= 2 && 2 * steps >= seen.trace->steps_of_kind(timeline::StepKind::steady);
}

// Of a steady step. Compiling that was set aside is not in it.
double steady_compile_ms(const Evidence& seen) {
  if (seen.trace == nullptr ||
      seen.trace->clues.compiling_steps <= seen.trace->steps_of_kind(timeline::StepKind::compilation))
    return 0;
  return std::min(seen.step_ms, seen.trace->clues.compile_ms /
                                    std::max(1, seen.trace->steps_of_kind(timeline::StepKind::steady)));
}

Outcome without_gpu_events(const Evidence& seen) {
  const timeline::Analysis& trace = *seen.trace;
  if (trace.foreign_events > 0) {
    return Diagnosis{fmt::format("its {} accelerator events are neither CUDA's nor ROCm's, and are not read, "
                                 "so what the device did cannot be told",
                                 with_commas(static_cast<std::int64_t>(trace.foreign_events))),
                     "Open the trace in Perfetto, or in that accelerator's own profiler", seen.step_ms};
  }
  if (trace.cut_short && (trace.clues.launches > 0 || trace.clues.ran_on_a_gpu))
    return Diagnosis{"the file was cut short before the GPU's events", kCopyAgain, seen.step_ms};
  if (trace.clues.launches > 0) {
    return Diagnosis{
        fmt::format("it has {:.0f} kernel launches{} and no kernels, so CUPTI failed to record them",
                    trace.clues.launches, trace.steps.empty() ? "" : " in a step"),
        "Look for CUPTI's error in the program's log. Close any other profiler, such as DCGM, and check that "
        "the driver is as new as the CUDA version in use",
        seen.step_ms};
  }
  if (!trace.clues.ran_on_a_gpu) return std::nullopt;
  const std::string evidence =
      "the model ran on a GPU, but only the CPU was recorded; a long operation here may just be waiting for "
      "the GPU";
  if (trace.origin != timeline::Origin::pytorch)
    return Diagnosis{evidence, "Record again with nsys profile --trace=cuda,nvtx", seen.step_ms};
  return Diagnosis{
      .evidence = evidence,
      .advice =
          "Record the GPU too. If that was asked for, CUPTI did not load, and the program's log says why",
      .ms = seen.step_ms,
      .code = "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"};
}

}  // namespace

Outcome autotune(const Evidence& seen) {
  if (seen.search) return search_in_run(seen, *seen.search);
  if (!matters(seen, seen.search_ms, 0.05)) return std::nullopt;
  const std::string evidence = fmt::format(
      "convolutions searched for an algorithm {}{}, which takes {}", times_text(seen.searches),
      seen.searched_shapes > 0 ? fmt::format(", with {} distinct shapes", seen.searched_shapes) : "",
      of_the_step(seen, seen.search_ms));
  // In a lone step, a search may be the first and last.
  if (seen.trace != nullptr && seen.trace->steps.size() < 2)
    return record_later(seen, evidence, seen.search_ms);
  return Diagnosis{
      .evidence = evidence,
      .advice =
          "cudnn.benchmark searches again for each new input size: pad inputs to a few sizes, or turn it off",
      .ms = seen.search_ms,
      .code = "torch.backends.cudnn.benchmark = False"};
}

Outcome compile(const Evidence& seen) {
  if (seen.trace == nullptr || seen.trace->clues.compiling_steps == 0) return std::nullopt;
  const timeline::Clues& clues = seen.trace->clues;
  const std::size_t steps = std::max<std::size_t>(1, seen.trace->steps.size());
  const std::string evidence =
      fmt::format("compiling takes {} ms, in {} of {} step{}", milliseconds_text(clues.compile_ms),
                  clues.compiling_steps, steps, steps == 1 ? "" : "s");
  if (clues.compiling_steps > 1) {
    return Diagnosis{.evidence = evidence + ", so the model is being recompiled",
                     .advice = "TORCH_LOGS=recompiles says why. If input sizes vary, compile for any size",
                     .ms = clues.compile_ms / static_cast<double>(steps),
                     .code = "model = torch.compile(model, dynamic=True)"};
  }
  if (steady_compile_ms(seen) > 0)
    return record_later(seen, evidence + ", so this is not a steady state", steady_compile_ms(seen));
  Diagnosis once = record_later(seen, evidence + ". That step is left out of the figures", std::nullopt);
  once.tentative = true;
  return once;
}

Outcome allocator(const Evidence& seen) {
  const double ms = seen.profile ? seen.profile->of(IdleCause::start_up) - steady_compile_ms(seen) : 0;
  if (!allocates_throughout(seen) || !matters(seen, ms, 0.05)) return std::nullopt;
  const timeline::Clues& clues = seen.trace->clues;
  const bool releases = clues.releases > 0;
  Fixes fixes;
  fixes.offer(releases && !clues.releases_in_operations,
              "Take torch.cuda.empty_cache() out of the loop, if it is there");
  fixes.offer(releases && clues.releases_in_operations,
              "Operations free memory themselves, so it is nearly full, or a library bypasses PyTorch's "
              "cache, or that is off. Check num_alloc_retries in torch.cuda.memory_stats(), and "
              "PYTORCH_NO_CUDA_MEMORY_CACHING");
  fixes.offer(!releases,
              "Memory keeps growing: look for tensors kept from step to step, and if sizes vary, set "
              "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  return fixes.for_the(
      fmt::format("a step makes {:.0f} allocations and {:.0f} frees through the driver, and the GPU waits "
                  "for them for {}. They are in {} of the steps, so this is no warm-up{}",
                  clues.allocations, clues.releases, of_the_step(seen, ms), clues.allocating_steps,
                  idle_place(seen, IdleCause::start_up)),
      ms);
}

Outcome incomplete_trace(const Evidence& seen) {
  if (seen.trace == nullptr) return std::nullopt;
  const timeline::Analysis& trace = *seen.trace;
  if (!trace.gpu) return without_gpu_events(seen);
  if (const double ms = trace.busy.of(timeline::BusyPart::graphs); ms > 0.5 * trace.profile.busy_ms) {
    return Diagnosis{fmt::format("CUDA graphs were recorded whole, so nothing is known of the kernels in {}",
                                 of_the_step(seen, ms)),
                     "Record again with nsys profile --cuda-graph-trace=node", ms};
  }
  const std::string shorter = "Record fewer steps, and synchronise before the profiler stops";
  if (const double lost = trace.clues.launches_without_work;
      lost > 0.1 * trace.clues.launches && trace.profile.step.idle_ms > 0.1 * seen.step_ms) {
    return Diagnosis{fmt::format("{:.0f} of {:.0f} launches have no kernel in the trace, so the GPU may be "
                                 "far busier than it looks",
                                 lost, trace.clues.launches),
                     trace.cut_short ? kCopyAgain : shorter, trace.profile.step.idle_ms};
  }
  if (!trace.lost_events) return std::nullopt;
  return Diagnosis{
      .evidence = "the profiler says that it may have lost GPU events", .advice = shorter, .tentative = true};
}

Outcome noise(const Evidence& seen) {
  const double start_up_ms =
      seen.profile ? seen.profile->of(IdleCause::start_up) - steady_compile_ms(seen) : 0;
  if (matters(seen, start_up_ms, 0.1) && !allocates_throughout(seen)) {
    return record_later(seen,
                        "the GPU waits for allocations and first calls for " +
                            of_the_step(seen, start_up_ms) + ", so this is not a steady state",
                        start_up_ms);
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
