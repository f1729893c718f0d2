#include "tools/ampbench/runner/worker.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "harness/backend/loader/open.h"
#include "harness/core/exit_code.h"
#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/chrome_trace.h"
#include "harness/training/network/model_state.h"

namespace ampbench {
namespace {

// A workload's name is the user's, and must not become a path. The number keeps apart names that fold alike.
std::string trace_file_name(const Job& job, std::size_t index) {
  const CaseSpec& spec = job.cases[index];
  const std::string plain = shortened(spec.workload, 60) + "-" + case_label(spec, job.cases);
  std::string name = plain;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
  const bool changed = !name.starts_with(spec.workload);
  return "traces/" + name + (changed ? fmt::format("-{:08x}", key_for(spec.workload, 0)) : "") + ".json";
}

class ParentLink final : public JobObserver {
 public:
  void tell(const WorkerMessage& message) const { channel.send(to_json_line(message)); }

  void working_on(std::size_t index) override { tell({.working_on = index}); }
  void progress(const std::string& text) override { tell({.progress = text}); }
  void finished(std::size_t index, const CaseResult& result) override {
    tell({.working_on = index, .result = result});
    channel.receive();
  }

  std::string recorded(std::size_t index, const timeline::Timeline& timeline) override {
    if (job.trace_folder.empty()) return {};
    const std::string name = trace_file_name(job, index);
    std::error_code ignored;  // Writing reports it.
    std::filesystem::create_directories(std::filesystem::path(job.trace_folder) / "traces", ignored);
    write_file(std::filesystem::path(job.trace_folder) / name, timeline::chrome_trace(timeline));
    return name;
  }

  Job job;
  Channel channel{STDIN_FILENO};
};

}  // namespace

int worker_main() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // An orphan would hold the GPU.
  defer_interrupts(SecondSignal::is_deferred);
  ParentLink parent;
  const auto line = parent.channel.receive();
  if (!line) throw InputError("{} is for ampbench's own use; see --help", kWorkerArgument);
  from_json_line(*line, parent.job);
  const Job& job = parent.job;
  try {
    if (job.device == kAllDevices) {
      parent.tell({.devices = all_devices()});
      return kDone;
    }
    const OpenDevice device = open_device(job.device);
    parent.tell({.platform = device.platform});
    run_job(*device.backend, job, parent);
  } catch (const Interrupted&) {
    return kInterrupted;
  } catch (const Error& error) {
    parent.tell({.error = error.what()});
  }
  return kDone;
}

WorkerProcess::WorkerProcess(const Job& job) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot make a socket for a worker: {}", std::strerror(errno));
  }
  channel_ = std::make_unique<Channel>(ends[0]);
  const FileDescriptor theirs(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  // A library's log lines must not land among the results.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  std::string program = program_path().string();
  std::string argument = kWorkerArgument;
  const std::array<char*, 3> arguments{program.data(), argument.data(), nullptr};
  const int error = posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot start {} as a worker: {}", program, std::strerror(error));
  channel_->send(to_json_line(job));
}

WorkerProcess::~WorkerProcess() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  finish();
}

std::optional<WorkerMessage> WorkerProcess::next() {
  do {
    if (interrupt_requested()) kill(process_, SIGTERM);
  } while (!channel_->wait(500));
  const auto line = channel_->receive();
  if (!line) return std::nullopt;
  WorkerMessage message;
  from_json_line(*line, message);
  return message;
}

int WorkerProcess::finish() {
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return status;
}

}  // namespace ampbench
