#include "harness/core/memory_limit.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench {

std::optional<MemoryLimit> tightest_memory_limit() {
  struct Kind {
    decltype(RLIMIT_AS) resource;
    const char *command, *usage;
  };
  std::optional<MemoryLimit> tightest;
  for (const Kind& kind :
       {Kind{RLIMIT_AS, "ulimit -v", "VmSize"}, Kind{RLIMIT_DATA, "ulimit -d", "VmData"}}) {
    rlimit limit{};
    if (getrlimit(kind.resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used =
        1024 * std::strtoull(system_field("/proc/self/status", kind.usage).c_str(), nullptr, 10);
    const std::size_t left = limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, used);
    if (!tightest || left < tightest->left) tightest = {kind.command, limit.rlim_cur, left};
  }
  return tightest;
}

std::string cpu_memory_fix() {
  const auto limit = tightest_memory_limit();
  if (!limit) return "lower --batch or --size";
  return fmt::format("`{}` limits this process to {}, so raise that, or lower --batch or --size",
                     limit->command, human_bytes(static_cast<double>(limit->bytes)));
}

}  // namespace ampbench
