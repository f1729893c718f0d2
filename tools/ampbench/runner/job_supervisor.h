// Owns one job's results, and restarts a worker that dies, without the case that it died on.
#pragma once

#include <set>

#include "harness/core/stopwatch.h"
#include "harness/subjects/engine/job.h"

namespace ampbench {

// Saving takes longer as a run grows, so a large one is not saved after every case.
class Checkpoints {
 public:
  explicit Checkpoints(std::function<void()> save) : save_(std::move(save)) {}

  // Calls `gather` and then saves, unless the last time was too recent. Says whether it did.
  bool save_if_due(const std::function<void()>& gather);

 private:
  std::function<void()> save_;
  Stopwatch since_last_;
  double last_cost_ms_ = 0;
};

// From a status as waitpid gives it.
std::string death_text(int status, SubjectKind subject = SubjectKind::workload);

class JobSupervisor {
 public:
  // What `cases` holds already is not measured again, unless it failed or ran out of memory.
  JobSupervisor(Job job, std::string prefix, std::vector<CaseResult>& cases, Checkpoints& checkpoints);

  // Each is false if it was interrupted first. The second adds a fresh worker's rounds to the cases that the
  // first timed, if the job has that many workers.
  bool measure();
  bool measure_again(int worker);

 private:
  bool run_workers();
  void run_worker();
  void note_end(std::optional<std::size_t> active, std::optional<std::string> error, int status);
  void take(std::size_t index, const CaseResult& result);
  void keep(std::size_t index, const CaseResult& result);
  void gather();
  void say(const std::string& text) const;
  // True if this worker has timed the case already, and so came back only to record it.
  [[nodiscard]] bool is_recording(std::optional<std::size_t> index) const;

  Job job_;
  std::string prefix_;
  std::vector<std::string> labels_;
  std::vector<CaseResult>& cases_;
  Checkpoints& checkpoints_;
  std::map<std::size_t, CaseResult> finished_;
  std::set<std::size_t> timed_here_, timed_by_worker_;
  bool worker_finished_any_ = false, unsaved_ = false;
};

}  // namespace ampbench
