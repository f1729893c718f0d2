#include "harness/core/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

#include "harness/core/files.h"
#include "harness/core/stopwatch.h"

namespace ampbench {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw CannotStart("{}", std::strerror(errno));
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  }
  FileDescriptor reader, writer;
};

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Between fork and exec, where nothing may allocate. It writes errno to `failures` if it cannot go on.
[[noreturn]] void become(const Launch& launch, char** words, char** variables, int failures) {
  constexpr int kAboveAnyTarget = 10;
  failures = fcntl(failures, F_DUPFD_CLOEXEC, kAboveAnyTarget);
  prctl(PR_SET_PDEATHSIG, launch.signal_at_our_end);
  if (launch.own_session) setsid();
  for (const int number : {SIGINT, SIGTERM, SIGXFSZ}) std::signal(number, SIG_DFL);
  for (const auto& [theirs, ours] : launch.descriptors) {
    dup2(ours == Launch::kNowhere ? open("/dev/null", O_RDWR | O_CLOEXEC) : ours, theirs);
    fcntl(theirs, F_SETFD, 0);  // dup2 leaves the flag on where the two are one.
  }
  execvpe(words[0], words, variables);
  const int error = errno;
  _exit(write(failures, &error, sizeof error) > 0 ? 127 : 126);
}

}  // namespace

// Not posix_spawn, which cannot make a child end with its parent.
Child::Child(const Launch& launch) {
  std::vector<std::string> command = launch.command;
  std::vector<std::string> variables = environment_with(launch.variables);
  std::vector<char*> words = c_strings(command);
  std::vector<char*> entries = c_strings(variables);
  Pipe failures;
  process_ = fork();
  if (process_ == 0) become(launch, words.data(), entries.data(), failures.writer.get());
  int error = errno;
  failures.writer.reset();
  if (process_ > 0 && read(failures.reader.get(), &error, sizeof error) == 0) return;
  if (process_ > 0) wait();
  throw CannotStart("{}", std::strerror(error));
}

Child::~Child() {
  send_signal(SIGKILL);
  wait();
}

void Child::send_signal(int number) const {
  if (!status_) kill(process_, number);
}

int Child::wait() {
  for (int status = 0; !status_;) {
    if (waitpid(process_, &status, 0) == process_ || errno != EINTR) status_ = status;
  }
  return *status_;
}

std::optional<int> Child::wait_for(double seconds) {
  for (const Stopwatch waiting; !status_;) {
    if (int status = 0; waitpid(process_, &status, WNOHANG) == process_) status_ = status;
    if (status_ || waiting.milliseconds() >= 1000 * seconds) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return status_;
}

std::string output_of(std::vector<std::string> command) {
  try {
    Pipe output;
    const Child child({.command = std::move(command),
                       .descriptors = {{STDIN_FILENO, Launch::kNowhere},
                                       {STDOUT_FILENO, output.writer.get()},
                                       {STDERR_FILENO, Launch::kNowhere}}});
    output.writer.reset();
    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = read(output.reader.get(), block.data(), block.size())) > 0;)
      text.append(block.data(), static_cast<std::size_t>(count));
    return text;
  } catch (const CannotStart&) {
    return "";
  }
}

}  // namespace ampbench
