// What a timeline says of one average step. `run` keeps one for each case, and `explain` makes one of a
// trace.
#pragma once

#include <map>
#include <optional>

#include "harness/core/phase.h"

namespace ampbench::timeline {

// "Matmul" covers convolution and attention too. `matmul` itself is the part that has no tensor cores.
enum class KernelClass {
  tensor_core,
  matmul,
  matmul_helper,
  cast,
  layout,
  scaler,
  optimizer,
  communication,
  normalization,
  reduction,
  elementwise,
  compiled,
  quantize,  // FP8's scaling, and unpacking quantised weights.
  unknown
};
inline Spellings spellings(KernelClass /*tag*/) {
  return {"kernel class",
          {"tensor_core", "matmul", "matmul_helper", "cast", "layout", "scaler", "optimizer", "communication",
           "normalization", "reduction", "elementwise", "compiled", "quantize", "unknown"}};
}

enum class Arithmetic { fp32, tf32, fp16, bf16, fp8, other, unknown };
inline Spellings spellings(Arithmetic /*tag*/) {
  return {"arithmetic", {"fp32", "tf32", "fp16", "bf16", "fp8", "other", "unknown"}};
}
constexpr bool is_16_bit(Arithmetic type) { return type == Arithmetic::fp16 || type == Arithmetic::bf16; }

// Why the GPU had nothing to run. `queued` is the time between kernels that were launched in good time.
enum class IdleCause { input, search, start_up, sync, host, queued };
inline Spellings spellings(IdleCause /*tag*/) {
  return {"cause of idling", {"input", "search", "start_up", "sync", "host", "queued"}};
}

template <class Key>
double value_or_zero(const std::map<Key, double>& values, const Key& key) {
  const auto found = values.find(key);
  return found != values.end() ? found->second : 0;
}

// A step, or one phase of it. Kernels count where they were launched, and idling where the host then was.
struct Usage {
  double kernels = 0, kernel_ms = 0;
  double tensor_core_ms = 0, matmul_ms = 0, unknown_ms = 0;  // The second includes the first.
  double idle_ms = 0, idle_after_sync_ms = 0;
  double host_ms = 0, wait_ms = 0;  // The first leaves out the second.

  // Empty where nothing was recognised as matmul, which is not the same as none of it on tensor cores.
  [[nodiscard]] std::optional<double> tensor_core_share() const {
    if (matmul_ms <= 0 || (tensor_core_ms == 0 && unknown_ms > matmul_ms)) return std::nullopt;
    return tensor_core_ms / matmul_ms;
  }
};

struct StepProfile {
  double step_ms = 0, busy_ms = 0;
  Usage step;
  std::map<Phase, Usage> phases;
  // In a trace with no GPU, these two hold the host's time in operations.
  std::map<KernelClass, double> class_ms;
  std::map<Arithmetic, double> arithmetic_ms;  // Of matmul.
  std::map<IdleCause, double> idle_ms;
  double plain_16_bit_ms = 0;  // Matmul in 16 bits that could use tensor cores, and does not.
  double casts_to_16_bits = 0;
  double exposed_communication_ms = 0, graph_ms = 0, median_kernel_us = 0;

  [[nodiscard]] double of(KernelClass kind) const { return value_or_zero(class_ms, kind); }
  [[nodiscard]] double of(Arithmetic type) const { return value_or_zero(arithmetic_ms, type); }
  [[nodiscard]] double of(IdleCause cause) const { return value_or_zero(idle_ms, cause); }
  [[nodiscard]] double in_16_bits() const { return of(Arithmetic::fp16) + of(Arithmetic::bf16); }
  [[nodiscard]] double all_matmul() const {
    return of(KernelClass::tensor_core) + of(KernelClass::matmul) + of(KernelClass::matmul_helper);
  }
};

}  // namespace ampbench::timeline
