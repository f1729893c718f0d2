// A sticky CUDA error ends a process's use of the GPU, and CUDA does not survive fork. So `run` never touches
// a device itself: it starts this program again as a worker, and talks to it over a socket.
#pragma once

#include "harness/core/channel.h"
#include "harness/core/child.h"
#include "reports/json/worker_json.h"

namespace ampbench {

constexpr const char* kAllDevices = "all";  // As a job's device, it asks for their list.

bool is_worker();
int worker_main(const std::function<void(Backend&, const Job&, JobObserver&)>& run);
// For a program whose own main() needs its arguments before it gets to ours.
void start_workers_with_our_arguments();

// The parent's end.
class WorkerProcess {
 public:
  explicit WorkerProcess(const Job& job);

  // Empty once the worker has ended. It passes on Ctrl-C.
  std::optional<WorkerMessage> next();
  // The worker waits for this after each result, so that saving never competes with timing.
  void acknowledge() const { channel_->send("\n"); }
  // Waits for it, and returns its status as waitpid gives it.
  int finish() { return child_->wait(); }

 private:
  std::optional<Channel> channel_;
  std::optional<Child> child_;
};

}  // namespace ampbench
