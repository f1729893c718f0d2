// One rule for each cause, and what they share. docs/dev/trace-analysis.md gives their thresholds.
#pragma once

#include "harness/findings/rules.h"

namespace ampbench::rules {

// training_rules.cpp: what harms the training itself.
Outcome loop_order(const Evidence& seen);
Outcome overflow(const Evidence& seen);
Outcome scaler_misuse(const Evidence& seen);
Outcome low_precision_weights(const Evidence& seen);

// idle_rules.cpp: why the GPU waits for the CPU.
Outcome input_bound(const Evidence& seen);
Outcome launch_bound(const Evidence& seen);
Outcome optimizer_overhead(const Evidence& seen);
Outcome host_sync(const Evidence& seen);

// traffic_rules.cpp: data on the move.
Outcome communication(const Evidence& seen);
Outcome transfer_bound(const Evidence& seen);

// recording_rules.cpp: start-up, and what the recording lacks.
Outcome autotune(const Evidence& seen);
Outcome noise(const Evidence& seen);
Outcome compile(const Evidence& seen);
Outcome allocator(const Evidence& seen);
Outcome incomplete_trace(const Evidence& seen);

// kernel_rules.cpp: kernels that are slower than they could be.
Outcome slow_kernel(const Evidence& seen);
Outcome misaligned(const Evidence& seen);
Outcome layout_conversion(const Evidence& seen);
Outcome attention_fallback(const Evidence& seen);

// precision_rules.cpp: how far 16 bits reach.
Outcome no_hardware(const Evidence& seen);
Outcome amp_inactive(const Evidence& seen);
Outcome tf32_baseline(const Evidence& seen);
Outcome tf32_off(const Evidence& seen);
Outcome little_matmul(const Evidence& seen);

// Whether a loss is that share of the step, or more than one that another rule has reported.
bool matters(const Evidence& seen, double ms, double share);
bool lacks_tensor_cores(const Evidence& seen);
bool optimizer_is_unfused(const Evidence& seen);

std::string of_the_step(const Evidence& seen, double ms);  // "3.1 ms (10%) of the 31 ms step".
std::string times_text(double count);
// `lead` and then the place; or nothing, where the trace names none.
std::string at_place(std::string_view lead, const timeline::Place& place);
std::string idle_place(const Evidence& seen, timeline::IdleCause cause);

// The fixes that apply, each with its lines of PyTorch, if it has any.
class Fixes {
 public:
  void offer(bool applies, std::string advice, std::string code = "");
  void add(std::string advice, std::string code = "");
  [[nodiscard]] bool empty() const { return advice_.empty(); }
  [[nodiscard]] Diagnosis for_the(std::string evidence, std::optional<double> ms) const;

 private:
  std::vector<std::string> advice_, code_;
};

// The line that makes the trace's optimizer a fused one; empty where PyTorch has none such.
std::string fused_optimizer_code(const timeline::Clues& clues);

}  // namespace ampbench::rules
