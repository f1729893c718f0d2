// A sticky CUDA error ends a process's use of the GPU, and CUDA does not survive fork. So `run` never touches
// a device itself: it starts this program again as a worker, with a socket for its standard input.
#pragma once

#include <sys/types.h>

#include <memory>

#include "harness/core/channel.h"
#include "reports/json/worker_json.h"

namespace ampbench {

constexpr const char* kWorkerArgument = "--worker";
constexpr const char* kAllDevices = "all";  // As a job's device, it asks for their list.
int worker_main();

// The parent's end.
class WorkerProcess {
 public:
  explicit WorkerProcess(const Job& job);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Empty once the worker has ended. It passes on Ctrl-C.
  std::optional<WorkerMessage> next();
  // The worker waits for this after each result, so that saving never competes with timing.
  void acknowledge() const { channel_->send("\n"); }
  // Waits for it, and returns its status as waitpid gives it.
  int finish();

 private:
  pid_t process_ = 0;
  std::unique_ptr<Channel> channel_;
};

}  // namespace ampbench
