// The causes that leave the GPU waiting for the CPU.
#include "harness/core/text.h"
#include "harness/findings/rule_list.h"

namespace ampbench::rules {
namespace {

using timeline::IdleCause;
using timeline::SyncMaker;

// The idling that is down to an optimizer that launches kernels for one tensor at a time.
double optimizer_idle_ms(const Evidence& seen) {
  if (seen.trace == nullptr || !seen.profile || !seen.profile->phases.contains(Phase::optimizer)) return 0;
  const timeline::OptimizerClues& optimizer = seen.trace->clues.optimizer;
  const bool per_tensor = !optimizer.name.empty() && !optimizer.foreach && !optimizer.fused &&
                          seen.profile->phases.at(Phase::optimizer).kernels >= 20;
  return per_tensor && matters(seen, seen.trace->idling.optimizer_ms, 0.05) ? seen.trace->idling.optimizer_ms
                                                                            : 0;
}

Fixes fixes_for_launches(const Evidence& seen) {
  constexpr std::int64_t kSmallBatch = 256;
  constexpr double kShortKernelUs = 30;
  const timeline::Clues& clues = seen.trace->clues;
  const bool short_kernels = seen.profile->median_kernel_us < kShortKernelUs;
  // Its compiler, Triton, needs Volta or later.
  const bool can_compile = seen.trace->has_operations && (!seen.gpu || seen.gpu->capability >= 70);
  const bool is_ours = seen.trace->origin == timeline::Origin::ampbench || !seen.trace->case_name.empty();
  Fixes fixes;
  fixes.offer(
      is_ours,
      "`ampbench run --advise` measures what a CUDA graph, a fused optimizer and a larger batch gain");
  if (is_ours) return fixes;
  fixes.offer(clues.buffer_broadcast_ms > 0.05 * seen.step_ms,
              fmt::format("DDP takes {} ms before the first layer, where it broadcasts the buffers; turn "
                          "that off if each rank may keep its own",
                          milliseconds_text(clues.buffer_broadcast_ms)),
              "model = DistributedDataParallel(model, broadcast_buffers=False)");
  fixes.offer(short_kernels && can_compile && !clues.cuda_graphs,
              clues.compiled ? "Have torch.compile use CUDA graphs, and fix its graph breaks"
                             : "Launch fewer kernels, with torch.compile and CUDA graphs",
              "model = torch.compile(model, mode=\"reduce-overhead\")");
  fixes.offer(short_kernels && !can_compile && !clues.cuda_graphs,
              "Launch fewer kernels, by fusing them or with a CUDA graph");
  fixes.offer(seen.trace->idling.optimizer_ms > 0.05 * seen.step_ms && optimizer_idle_ms(seen) == 0 &&
                  optimizer_is_unfused(seen),
              "Use a fused optimizer", fused_optimizer_code(clues));
  fixes.offer(short_kernels && clues.batch && *clues.batch <= kSmallBatch,
              "A larger batch would cost the CPU no more");
  fixes.offer(fixes.empty(),
              "Find what the CPU does between launches, with py-spy or the profiler's with_stack=True, and "
              "move it out of the step");
  return fixes;
}

Fixes fixes_for_sync(const Evidence& seen, const timeline::Sync& sync) {
  using Direction = timeline::GpuEvent::Direction;
  Fixes fixes;
  if (sync.maker == SyncMaker::scaler) {
    fixes.offer(optimizer_is_unfused(seen),
                "Pass fused=True to the optimizer, which then reads the scaler's flag on the GPU",
                seen.trace ? fused_optimizer_code(seen.trace->clues) : "");
    fixes.offer(seen.trace == nullptr, "Pass fused=True to the optimizer");
    fixes.offer(!seen.gpu || seen.gpu->ability(Precision::bf16) == Ability::tensor_core,
                "BF16 needs no scaler");
    fixes.offer(fixes.empty(), "Use an optimizer that takes fused=True, such as AdamW");
  } else if (sync.maker == SyncMaker::optimizer) {
    fixes.offer(optimizer_is_unfused(seen), "Use the fused optimizer, which reads nothing back",
                seen.trace ? fused_optimizer_code(seen.trace->clues) : "");
  } else if (sync.maker == SyncMaker::framework) {
    fixes.add(
        "That operation needs a size or a value on the CPU: fix the sizes in advance, or start it a "
        "step ahead");
  } else if (sync.copy == Direction::to_device || sync.phase == Phase::input) {
    fixes.add("Make that tensor on the GPU, or copy it from pinned memory without blocking",
              "tensor = tensor.pin_memory().to(device, non_blocking=True)");
  } else if (sync.phase == Phase::loss_read) {
    fixes.add(
        "Keep the value on the GPU. If it is only logged, sum it there, and read it every so many steps",
        "total += loss.detach()  # And total.item() when you log.");
  } else if (sync.call.ends_with("DeviceSynchronize") && sync.place.operation.empty()) {
    fixes.add(
        "If that torch.cuda.synchronize() is there only for timing, the cost is the benchmark's own; "
        "otherwise remove it");
  }
  fixes.offer(fixes.empty(),
              "Avoid the .cpu() or the data-dependent shape that needs it; this warns at the line",
              "torch.cuda.set_sync_debug_mode(\"warn\")");
  return fixes;
}

// A run records no operations, so there the phase says who waited.
timeline::Sync dearest_sync(const Evidence& seen) {
  if (seen.trace != nullptr && seen.trace->idling.sync) return *seen.trace->idling.sync;
  const auto& phases = seen.profile->phases;
  const auto worst =
      std::ranges::max_element(phases, {}, [](const auto& entry) { return entry.second.idle_after_sync_ms; });
  const Phase phase = worst != phases.end() ? worst->first : Phase::forward;
  return {.maker = phase == Phase::scaler ? SyncMaker::scaler : SyncMaker::user, .phase = phase};
}

}  // namespace

Outcome input_bound(const Evidence& seen) {
  if (!matters(seen, seen.input_ms, 0.1)) return std::nullopt;
  Fixes fixes;
  if (seen.trace == nullptr) {
    fixes.add(
        "Give the DataLoader more workers, decode ahead of time, and use pin_memory=True with "
        "non_blocking=True");
  } else {
    const timeline::Clues& clues = seen.trace->clues;
    const bool in_loader = clues.loader_ms > 0.3 * seen.input_ms;
    const bool in_copies =
        seen.trace->idling.places.contains(IdleCause::input) &&
        timeline::holds_any(seen.trace->idling.places.at(IdleCause::input).operation, {"::to", "copy"});
    fixes.offer(in_loader && clues.loader_has_no_workers, "The DataLoader has no workers; give it some",
                "loader = DataLoader(dataset, batch_size, num_workers=8, persistent_workers=True)");
    fixes.offer(in_loader && !clues.loader_has_no_workers,
                "The DataLoader's workers cannot keep up; add more if there are cores for them, or decode "
                "ahead of time");
    fixes.offer(
        !in_loader && !in_copies,
        "Prepare the next batch while the GPU works, in a DataLoader with workers, or on the GPU itself");
    fixes.offer(
        clues.transfers.pageable_ms > 0 && (in_copies || clues.transfers.pageable_ms > 0.1 * seen.input_ms),
        "Batches are copied from pageable memory; pin them, and copy without blocking",
        "batch = batch.to(device, non_blocking=True)  # With pin_memory=True in the DataLoader.");
    fixes.offer(fixes.empty(), "Convert batches ahead of time, or keep the data on the GPU");
  }
  return fixes.for_the(fmt::format("the {} waits for its next batch for {}{}", seen.profile ? "GPU" : "model",
                                   of_the_step(seen, seen.input_ms), idle_place(seen, IdleCause::input)),
                       seen.input_ms);
}

Outcome launch_bound(const Evidence& seen) {
  const std::string run_advice =
      "Use a larger batch, CUDA graphs, torch.compile or a fused optimizer; AMP's casts only add launches";
  const double idle_ms = seen.profile ? seen.profile->of(IdleCause::host) - optimizer_idle_ms(seen) : 0;
  // Gaps between queued kernels are the price of many launches too.
  const double with_gaps_ms =
      seen.profile ? seen.profile->of(IdleCause::host) + seen.profile->of(IdleCause::queued) : 0;
  if (seen.profile && seen.profile->step.kernels > 0 &&
      matters(seen, idle_ms, with_gaps_ms >= 0.2 * seen.step_ms ? 0.1 : 0.15)) {
    const std::string evidence = fmt::format(
        "the GPU is idle for {}, waiting for the CPU's next launch; there are {:.0f} kernels, and the median "
        "one takes {:.1f} us{}",
        of_the_step(seen, idle_ms), seen.profile->step.kernels, seen.profile->median_kernel_us,
        idle_place(seen, IdleCause::host));
    if (seen.trace != nullptr && noise(seen))
      return Diagnosis{evidence, "First calls are slow on the CPU too, so judge this from later steps",
                       idle_ms};
    return seen.trace != nullptr ? fixes_for_launches(seen).for_the(evidence, idle_ms)
                                 : Diagnosis{evidence, run_advice, idle_ms};
  }
  if (!seen.host_bound) return std::nullopt;
  return Diagnosis{fmt::format("the CPU issues work for most of the {} ms step, and the GPU keeps up with it",
                               milliseconds_text(seen.step_ms)),
                   run_advice};
}

Outcome optimizer_overhead(const Evidence& seen) {
  const double ms = optimizer_idle_ms(seen);
  if (ms == 0) return std::nullopt;
  const timeline::Clues& clues = seen.trace->clues;
  const timeline::Usage& usage = seen.profile->phases.at(Phase::optimizer);
  Fixes fixes;
  fixes.offer(optimizer_is_unfused(seen),
              "Update all the tensors at once, with fused=True or foreach=True, which need PyTorch 2",
              fused_optimizer_code(clues));
  fixes.offer(fixes.empty(),
              "Update all the tensors at once: pass foreach=True if it takes that, or compile its step");
  return fixes.for_the(fmt::format("{} launches {:.0f} kernels, a tensor at a time, which takes the CPU {} "
                                   "ms; the GPU is idle meanwhile for {}",
                                   clues.optimizer.name, usage.kernels, milliseconds_text(usage.host_ms),
                                   of_the_step(seen, ms)),
                       ms);
}

Outcome host_sync(const Evidence& seen) {
  const double ms = seen.profile ? seen.profile->of(IdleCause::sync) : 0;
  if (!matters(seen, ms, 0.05)) return std::nullopt;
  const timeline::Sync sync = dearest_sync(seen);
  const char* who = std::array{"the program's own code", "the GradScaler, as it reads its overflow flag",
                               "the optimizer", "the framework, in backward or in a collective"}
                        .at(static_cast<std::size_t>(sync.maker));
  return fixes_for_sync(seen, sync)
      .for_the(
          fmt::format(
              "the GPU is idle for {} after the CPU has waited for it. The costliest wait is made by {}{}{}",
              of_the_step(seen, ms), who,
              sync.call.empty() ? fmt::format(", in the {} phase", name_of(sync.phase)) : ": " + sync.call,
              at_place(", in ", sync.place)),
          ms);
}

}  // namespace ampbench::rules
