// What a kernel's name says of it. Names are all that a trace has: no profiler here reads hardware counters.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "harness/timeline/profile.h"

namespace ampbench::timeline {

struct KernelFacts {
  KernelClass kind = KernelClass::unknown;
  Arithmetic type = Arithmetic::unknown;  // Of a matmul's operands, or of a cast's result.
  bool narrow_loads = false;              // The variant that a library picks for misaligned sizes.
  bool memory_bound = false;              // Depthwise, or matrix by vector: tensor cores would not help.

  [[nodiscard]] bool is_matmul() const {
    return kind == KernelClass::tensor_core || kind == KernelClass::matmul;
  }
};

KernelFacts classify_kernel(std::string_view name);

// Without the namespaces and arguments that make up most of a templated name.
std::string short_kernel_name(std::string name);

inline bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

}  // namespace ampbench::timeline
