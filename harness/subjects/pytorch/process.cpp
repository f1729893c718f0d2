#include "harness/subjects/pytorch/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/stopwatch.h"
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

// Not posix_spawn, which cannot make a child die with its parent. Writes errno to `failure` if it returns.
[[noreturn]] void become(std::vector<std::string>& command,
                         const std::map<std::string, std::string>& variables, int log, int failure) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // A launcher such as torchrun passes this one on.
  setsid();                          // Ctrl-C is for us, who save the finished cases first.
  for (const int number : {SIGINT, SIGTERM, SIGXFSZ}) std::signal(number, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  _exit(write(failure, &error, sizeof error) > 0 ? 127 : 126);
}

}  // namespace

ScriptProcess::ScriptProcess(std::vector<std::string> command,
                             const std::map<std::string, std::string>& variables,
                             const std::filesystem::path& log)
    : older_children_(children_besides({})) {
  // Orphans come to us, even from a session of their own, as torchrun's ranks have.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const FileDescriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  std::array<int, 2> ends{};
  if (output.get() < 0 || pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error("cannot write {}: {}", log.string(), std::strerror(errno));
  const FileDescriptor failures(ends[0]);
  FileDescriptor theirs(ends[1]);
  process_ = fork();
  if (process_ == 0) become(command, variables, output.get(), theirs.get());
  int error = errno;
  theirs.reset();
  if (process_ > 0 && read(failures.get(), &error, sizeof error) == 0) return;
  if (process_ > 0) waitpid(process_, nullptr, 0);
  throw InputError("cannot start '{}': {}; {}", command[0], std::strerror(error),
                   command[0].ends_with(".py")
                       ? "put `python` before it"
                       : "after `--`, give the command that you train with, such as `python train.py`");
}

ScriptProcess::~ScriptProcess() {
  // Each death hands us the next generation.
  for (std::vector<pid_t> children = children_besides(older_children_); !children.empty();
       children = children_besides(older_children_)) {
    for (const pid_t child : children) kill(child, SIGKILL);
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  }
}

std::optional<int> ScriptProcess::status(double seconds) {
  for (const Stopwatch waiting; !status_;) {
    if (int status = 0; waitpid(process_, &status, WNOHANG) == process_) status_ = status;
    if (status_ || waiting.milliseconds() >= 1000 * seconds) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return status_;
}

}  // namespace ampbench::pytorch
