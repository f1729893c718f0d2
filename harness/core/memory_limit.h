// A shell's or a scheduler's ulimit on this process's memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace ampbench {

struct MemoryLimit {
  const char* command;  // The one that sets it.
  std::size_t bytes, left;
};
std::optional<MemoryLimit> tightest_memory_limit();

// To end a message about the CPU's memory: how to lift the limit, if there is one, or use less.
std::string cpu_memory_fix();

}  // namespace ampbench
