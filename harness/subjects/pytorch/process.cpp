#include "harness/subjects/pytorch/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench::pytorch {
namespace {

std::vector<pid_t> children_besides(const std::vector<pid_t>& known) {
  std::vector<pid_t> children;
  std::error_code ignored;  // A process may end while we look.
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto process = parse_number(entry.path().filename().string());
    if (process && parse_number(system_field(entry.path() / "status", "PPid")) == getpid())
      children.push_back(static_cast<pid_t>(*process));
  }
  std::erase_if(children, [&](pid_t child) { return std::ranges::count(known, child) > 0; });
  return children;
}

}  // namespace

ScriptProcess::ScriptProcess(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& variables,
                             const std::filesystem::path& log)
    : older_children_(children_besides({})) {
  // Orphans come to us, even from a session of their own, as torchrun's ranks have.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const FileDescriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (output.get() < 0) throw Error("cannot write {}: {}", log.string(), std::strerror(errno));
  try {
    // A launcher such as torchrun passes SIGTERM on. Ctrl-C is for us, who save the finished cases first.
    child_.emplace(Launch{.command = command,
                          .variables = variables,
                          .descriptors = {{STDIN_FILENO, Launch::kNowhere},
                                          {STDOUT_FILENO, output.get()},
                                          {STDERR_FILENO, output.get()}},
                          .signal_at_our_end = SIGTERM,
                          .own_session = true});
  } catch (const CannotStart& error) {
    throw InputError("cannot start '{}': {}; {}", command[0], error.what(),
                     command[0].ends_with(".py")
                         ? "put `python` before it"
                         : "after `--`, give the command that you train with, such as `python train.py`");
  }
}

ScriptProcess::~ScriptProcess() {
  child_.reset();
  // Each death hands us the next generation.
  for (std::vector<pid_t> children = children_besides(older_children_); !children.empty();
       children = children_besides(older_children_)) {
    for (const pid_t child : children) kill(child, SIGKILL);
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  }
}

}  // namespace ampbench::pytorch
