// Our own engine as a subject: a workload, or a trace's operations, on a backend.
#pragma once

#include <numeric>

#include "harness/backend/backend.h"
#include "harness/measure/sweep.h"
#include "harness/results/labels.h"
#include "harness/subjects/engine/traced_ops.h"
#include "harness/timeline/timeline.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

// One workload's cases, as a worker process gets them.
struct Job {
  std::string device;
  WorkloadSource source;
  std::vector<CaseSpec> cases;
  std::vector<std::size_t> wanted;  // Indices of the cases to report.
  std::vector<std::size_t>
      measured;  // Cases that an earlier worker finished, and that may serve as baselines.
  double budget_s = 2;
  unsigned seed = 0;
  bool profile = false, layers = false;
  bool may_compile = true;          // As in EngineRules.
  bool record = false;              // A timeline of each case, once it has been timed.
  std::string trace_folder;         // Where to save those, if anywhere.
  bool against_first = false;       // The first case is every other's baseline.
  std::optional<TracedOps> replay;  // Measured in place of a workload.
  int workers = 1;                  // Fresh processes, which take turns and share the budget.
  bool is_repeat = false;  // An earlier worker has checked and described the cases; this one only times.
  bool times_yardstick = false;

  [[nodiscard]] double worker_budget_ms() const { return 1000 * budget_s / workers; }
  [[nodiscard]] std::size_t fewest_rounds() const { return is_repeat ? 3 : kFewestRounds; }

  void want_every_case() {
    wanted.resize(cases.size());
    std::iota(wanted.begin(), wanted.end(), 0);
  }
};

class JobObserver : public SweepObserver {
 public:
  // Returns the name of the file that it saved the timeline in, if it did.
  virtual std::string recorded(std::size_t /*index*/, const timeline::Timeline& /*timeline*/) { return {}; }
};

// Names each of a job's cases for NVTX.
class RangeNames {
 public:
  explicit RangeNames(const Job& job);
  [[nodiscard]] const std::string& of(const CaseSpec& spec) const { return names_.at(spec); }

 private:
  std::map<CaseSpec, std::string> names_;
};

// Sweeps the job's cases, as those of `subject`.
void sweep_job(Subject& subject, Backend& backend, const Job& job, JobObserver& observer);
// The same, for a workload or a replay in our engine.
void run_job(Backend& backend, const Job& job, JobObserver& observer);

}  // namespace ampbench
