#include "harness/timeline/readers/stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <vector>

#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/trace_limits.h"

namespace ampbench::timeline {

bool is_a_stream(const std::filesystem::path& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_fifo(path, ignored);
}

void save_stream(const std::filesystem::path& from, const std::filesystem::path& to) {
  const FileDescriptor input(from == "-" ? dup(STDIN_FILENO) : open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (isatty(input.get()) != 0) throw InputError("it is a terminal; pipe a trace into it, or name a file");
  const FileDescriptor output(open(to.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  std::vector<char> block(1 << 20);
  std::uint64_t total = 0;
  while (const ssize_t count = read(input.get(), block.data(), block.size())) {
    if (count < 0) throw InputError("{}; check the path", std::strerror(errno));
    total += static_cast<std::uint64_t>(count);
    if (total > kMaxJsonBytes)
      throw InputError("it is over the limit of {}; record fewer steps", human_bytes(kMaxJsonBytes));
    if (!write_all(output.get(), {block.data(), static_cast<std::size_t>(count)}))
      throw InputError("there is no room to hold it; set TMPDIR to a folder that has");
  }
}

}  // namespace ampbench::timeline
