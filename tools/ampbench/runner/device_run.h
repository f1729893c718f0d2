// What `run` does on each device, from planning its jobs to printing the verdict.
#pragma once

#include "tools/ampbench/runner/output_folder.h"
#include "tools/ampbench/runner/request.h"

namespace ampbench {

// A request on one device, in three steps, so that all that can be refused is refused before any is timed.
class DeviceRun {
 public:
  DeviceRun(const RunRequest& request, const Platform& platform);  // Checks every workload.
  void claim_folder(const std::filesystem::path& folder);
  int measure();  // Prints the verdict, and returns the exit code.

  [[nodiscard]] const Results& results() const { return results_; }
  [[nodiscard]] std::filesystem::path report_path() const { return out_->report_path(); }

 private:
  const RunRequest& request_;
  Results results_;
  std::vector<Job> jobs_;
  std::optional<Job> yardstick_;
  std::optional<OutputFolder> out_;
};

std::string utc_now(const char* format);

}  // namespace ampbench
