#include "tools/ampbench/runner/worker.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "harness/backend/loader/open.h"
#include "harness/core/exit_code.h"
#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/chrome_trace.h"
#include "harness/training/network/model_state.h"

namespace ampbench {
namespace {

constexpr int kWorkerSocket = 3;
// It holds the parent's process number, so that a worker's own children do not take themselves for workers.
constexpr const char* kWorkerVariable = "AMPBENCH_WORKER_OF";

std::vector<std::string> worker_arguments{"--worker"};  // Only so that `ps` shows what it is.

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
  Channel channel{kWorkerSocket};
};

}  // namespace

bool is_worker() { return environment(kWorkerVariable) == std::to_string(getppid()); }

void start_workers_with_our_arguments() {
  worker_arguments.clear();
  std::ifstream words("/proc/self/cmdline");
  for (std::string word; std::getline(words, word, '\0');) worker_arguments.push_back(word);
  if (!worker_arguments.empty()) worker_arguments.erase(worker_arguments.begin());
}

int worker_main(const std::function<void(Backend&, const Job&, JobObserver&)>& run) {
  defer_interrupts(SecondSignal::is_deferred);
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);  // A child that kept it would hide our end from the parent.
  ParentLink parent;
  const auto line = parent.channel.receive();
  if (!line) throw InputError("{} is for ampbench's own use; unset it", kWorkerVariable);
  from_json_line(*line, parent.job);
  const Job& job = parent.job;
  try {
    if (job.device == kAllDevices) {
      parent.tell({.devices = all_devices()});
      return kDone;
    }
    const OpenDevice device = open_device(job.device);
    parent.tell({.platform = device.platform});
    run(*device.backend, job, parent);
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
  channel_.emplace(ends[0]);
  const FileDescriptor theirs(ends[1]);
  // A library's log lines must not land among the results.
  Launch launch{
      .command = {program_path().string()},
      .variables = {{kWorkerVariable, std::to_string(getpid())}},
      .descriptors = {
          {STDIN_FILENO, Launch::kNowhere}, {STDOUT_FILENO, STDERR_FILENO}, {kWorkerSocket, theirs.get()}}};
  launch.command.insert(launch.command.end(), worker_arguments.begin(), worker_arguments.end());
  try {
    child_.emplace(launch);
  } catch (const CannotStart& error) {
    throw Error("cannot start {} as a worker: {}", launch.command[0], error.what());
  }
  channel_->send(to_json_line(job));
}

std::optional<WorkerMessage> WorkerProcess::next() {
  do {
    if (interrupt_requested()) child_->send_signal(SIGTERM);
  } while (!channel_->wait(500));
  const auto line = channel_->receive();
  if (!line) return std::nullopt;
  WorkerMessage message;
  from_json_line(*line, message);
  return message;
}

}  // namespace ampbench
