#include "harness/core/exit_code.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "harness/core/error.h"
#include "harness/core/memory_limit.h"
#include "harness/core/text.h"

namespace ampbench {

int exit_code_of(const std::function<int()>& program) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
  try {
    const int code = program();
    if (std::fflush(stdout) != 0) throw Error("cannot write to standard output: {}", std::strerror(errno));
    if (std::ferror(stdout) != 0) throw Error("cannot write to standard output; is its disk full?");
    return code;
  } catch (const Interrupted&) {
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "ampbench: out of memory; {}\n", cpu_memory_fix());
    return kFailed;
  } catch (const std::exception& error) {
    fmt::print(stderr, "ampbench: {}\n", printable(error.what()));
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadUsage : kFailed;
  }
}

}  // namespace ampbench
