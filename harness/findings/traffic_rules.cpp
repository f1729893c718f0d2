// The causes in which data on the move holds the GPU up.
#include "harness/core/text.h"
#include "harness/findings/from_trace.h"
#include "harness/findings/rule_list.h"

namespace ampbench::rules {
namespace {

Fixes fixes_for_collective(const Evidence& seen, const std::string& collective) {
  const timeline::Analysis& trace = *seen.trace;
  const bool accumulates =
      trace.loop.optimizer_steps > 0 && trace.loop.backward_passes >= 2 * trace.loop.optimizer_steps;
  const bool reduces_gradients = collective == "all_reduce" && trace.clues.trains && trace.clues.ddp;
  Fixes fixes;
  fixes.offer(reduces_gradients && accumulates,
              "Run all but the last micro-batch under model.no_sync(), if they are not already");
  fixes.offer(reduces_gradients && !trace.busy.reduces_16_bits && !is_16_bit(trace.clues.optimizer.weights),
              "Send the gradients in 16 bits",
              "from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import "
              "fp16_compress_hook\nmodel.register_comm_hook(None, fp16_compress_hook)");
  fixes.offer(reduces_gradients && !accumulates,
              "Give each rank more work for each all-reduce, with a larger batch if memory allows");
  fixes.offer(collective == "all_to_all",
              "All-to-all moves activations or embeddings, and no DDP setting changes it: balance the "
              "shards, send 16 bits, or overlap it with other work");
  fixes.offer(collective == "send_recv",
              "Sends and receives mostly wait for the other side: in a pipeline, use more micro-batches, and "
              "balance the stages");
  fixes.offer((collective == "all_gather" || collective == "reduce_scatter") && trace.clues.fsdp,
              "Let FSDP prefetch the next layer, keep parameters gathered after forward, or shard within a "
              "node only");
  fixes.offer(fixes.empty(),
              "Overlap it with other work, or keep the ranks that talk most on the fastest links");
  fixes.offer(seen.ranks == nullptr,
              "Part of it may be waiting for a slower rank; `ampbench explain` on a folder of all the ranks' "
              "traces tells");
  return fixes;
}

}  // namespace

Outcome communication(const Evidence& seen) {
  const double ms = seen.profile ? seen.profile->exposed_communication_ms : 0;
  if (!matters(seen, ms, 0.1)) return std::nullopt;
  std::string evidence =
      "for " + of_the_step(seen, ms) + ", the GPU only communicates or waits for its peers";
  if (seen.trace == nullptr)
    return Diagnosis{evidence, "Overlap it with other work, or look for a slower rank", ms};
  const auto& [name, most_ms] = *std::ranges::max_element(seen.trace->busy.collective_ms, {},
                                                          [](const auto& entry) { return entry.second; });
  if (name != "other") evidence += fmt::format("; {} ms of that is {}", milliseconds_text(most_ms), name);
  // What even the slowest rank pays is the communication itself. The rest is waiting for that rank.
  const timeline::Analysis* slowest =
      seen.ranks != nullptr ? &seen.ranks->analyses.at(seen.ranks->slowest) : nullptr;
  const double waiting_ms = slowest != nullptr ? ms - slowest->profile.exposed_communication_ms : 0;
  if (waiting_ms < 0.5 * ms) return fixes_for_collective(seen, name).for_the(evidence, ms);
  evidence +=
      fmt::format(". About {} ms is waiting for rank {}", milliseconds_text(waiting_ms), seen.ranks->slowest);
  for (const Finding& own : find_causes(*slowest, std::nullopt)) {
    if (tier_of(own) != Tier::costs_time || is_cause(own, Cause::communication) || own.ms < 0.5 * waiting_ms)
      continue;
    return Diagnosis{.evidence = fmt::format("{}, which has {}: {}", evidence, own.cause, own.evidence),
                     .advice = "Speed that rank up first. " + own.advice,
                     .ms = ms,
                     .code = own.code};
  }
  return Diagnosis{evidence, "Give that rank no more work than the others, and check its card's clocks", ms};
}

Outcome transfer_bound(const Evidence& seen) {
  const double ms = seen.trace != nullptr ? seen.trace->busy.of(timeline::BusyPart::copies) : 0;
  if (!matters(seen, ms, 0.15)) return std::nullopt;
  const timeline::TransferClues& copies = seen.trace->clues.transfers;
  const double all_ms = copies.to_device_ms + copies.to_host_ms;
  const bool pageable = copies.pageable_ms > 0.3 * all_ms;
  const bool uploads = copies.to_device_ms >= copies.to_host_ms;
  Fixes fixes;
  fixes.offer(pageable && uploads, "Copy from pinned memory, without blocking",
              "tensor = tensor.pin_memory().to(device, non_blocking=True)");
  fixes.offer(pageable && !uploads, "Copy into a pinned buffer, without blocking",
              "buffer = torch.empty_like(tensor, device=\"cpu\", pin_memory=True)\nbuffer.copy_(tensor, "
              "non_blocking=True)");
  fixes.add(
      "Keep what is used again on the GPU, send a smaller type, or copy on a second stream while the "
      "GPU computes");
  const std::string rate =
      copies.bytes > 0 && all_ms > 0
          ? fmt::format(": {:.3g} GB at {:.1f} GB/s", copies.bytes / 1e9, copies.bytes / 1e6 / all_ms)
          : "";
  return fixes.for_the(
      fmt::format("for {}, the GPU only copies, mostly {} {} memory{}{}", of_the_step(seen, ms),
                  uploads ? "from the CPU's" : "to the CPU's", pageable ? "pageable" : "pinned", rate,
                  at_place(". The longest copy is in ", copies.place)),
      ms);
}

}  // namespace ampbench::rules
