#include "harness/subjects/engine/job.h"

#include <algorithm>

#include "harness/subjects/engine/live_case.h"
#include "harness/subjects/engine/traced_case.h"
#include "harness/timeline/analysis.h"

namespace ampbench {
namespace {

class EngineSubject final : public Subject {
 public:
  EngineSubject(Backend& backend, const Job& job, JobObserver& observer)
      : backend_(backend), job_(job), observer_(observer) {}

  std::unique_ptr<TimedCase> load(CaseResult& result) override {
    if (!job_.traced_ops.empty()) return std::make_unique<TracedCase>(backend_, job_, result);
    return std::make_unique<LiveCase>(backend_, job_, result, checks_,
                                      [this, &result](LiveCase& live) { record(live, result); });
  }
  [[nodiscard]] bool recording_spoils_timing() const override { return backend_.has_own_queue(); }

 private:
  void record(LiveCase& live, CaseResult& result) {
    if (!recorder_) recorder_ = backend_.start_recording();
    const timeline::Timeline timeline = live.steps_under(*recorder_);
    // Some drivers refuse in silence, which must not pass for a step with no kernels.
    if (backend_.has_own_queue() && timeline.gpu.empty())
      throw Unsupported(
          "CUPTI gave no GPU records; it must suit the driver, and virtual GPUs often refuse it");
    result.trace =
        observer_.recorded(std::ranges::find(job_.cases, result.spec) - job_.cases.begin(), timeline);
    if (!backend_.has_own_queue()) return;
    result.activity = {timeline::analyse(timeline).profile, timeline.warnings};
    if (result.spec.settings.graph == Switch::on) result.activity->profile.phases.clear();
  }

  Backend& backend_;
  const Job& job_;
  JobObserver& observer_;
  KernelChecks checks_;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace

void run_job(Backend& backend, const Job& job, JobObserver& observer) {
  EngineSubject subject(backend, job, observer);
  sweep(subject,
        {.cases = job.cases,
         .wanted = job.wanted,
         .measured = job.measured,
         .record = job.record,
         .against_first = job.against_first},
        observer);
}

}  // namespace ampbench
