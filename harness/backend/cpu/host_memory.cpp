#include "harness/backend/cpu/host_memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/memory_limit.h"
#include "harness/core/text.h"

namespace ampbench::cpu {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

// 0 where the file or the key is absent, or the limit is "max".
std::size_t number_in(const std::string& path, std::string_view key = "") {
  return std::strtoull(system_field(path, key).c_str(), nullptr, 10);
}

}  // namespace

std::size_t total_host_bytes() { return number_in("/proc/meminfo", "MemTotal") * 1024; }

std::size_t free_host_bytes() {
  std::size_t free = number_in("/proc/meminfo", "MemAvailable") * 1024;
  std::filesystem::path group = "/sys/fs/cgroup" + system_field("/proc/self/cgroup", "0::");
  for (; group != "/sys/fs"; group = group.parent_path()) {
    const std::size_t limit = number_in(group / "memory.max");
    if (limit > 0) free = std::min(free, limit - std::min(limit, number_in(group / "memory.stat", "anon ")));
  }
  if (const auto limit = tightest_memory_limit()) free = std::min(free, limit->left);
  return free;
}

Buffer allocate_host(std::size_t bytes) {
  const bool large = bytes >= kHugePage;
  void* memory = nullptr;
  if ((large && bytes > free_host_bytes()) ||
      posix_memalign(&memory, large ? kHugePage : kAlignment, std::max<std::size_t>(bytes, 1)) != 0) {
    throw OutOfMemory("cannot allocate {} of memory, with {} free; {}",
                      human_bytes(static_cast<double>(bytes)),
                      human_bytes(static_cast<double>(free_host_bytes())), cpu_memory_fix());
  }
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  std::memset(memory, 0, bytes);
  return {static_cast<std::byte*>(memory), std::free};
}

}  // namespace ampbench::cpu
