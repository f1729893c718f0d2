#include "harness/subjects/engine/job.h"

#include <algorithm>

#include "harness/subjects/engine/live_case.h"
#include "harness/subjects/engine/traced_case.h"
#include "harness/timeline/analysis.h"

namespace ampbench {
namespace {

// For kernels whose names give no type, as cuDNN's depthwise ones do not.
timeline::Arithmetic matmul_type(Precision precision) {
  if (precision == Precision::fp16) return timeline::Arithmetic::fp16;
  return autocast_type(precision) == DType::bf16 ? timeline::Arithmetic::bf16 : timeline::Arithmetic::fp32;
}

// A case that is counted for as long as it holds memory on the device.
template <class Case>
class Resident final : public Case {
 public:
  template <class... Arguments>
  explicit Resident(int& count, Arguments&&... arguments)
      : Case(std::forward<Arguments>(arguments)...), count_(count) {
    ++count_;
  }
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() override { --count_; }

 private:
  int& count_;
};

class EngineSubject final : public Subject {
 public:
  EngineSubject(Backend& backend, const Job& job, JobObserver& observer)
      : backend_(backend), job_(job), observer_(observer) {}

  std::unique_ptr<TimedCase> load(CaseResult& result) override {
    const EngineRules rules{.may_compile = job_.may_compile, .crowded = residents_ > 0};
    if (job_.replay) return std::make_unique<Resident<TracedCase>>(residents_, backend_, job_, result, rules);
    return std::make_unique<Resident<LiveCase>>(
        residents_, backend_, job_, result, checks_, range_names_.of(result.spec),
        [this, &result](LiveCase& live) { record(live, result); }, rules);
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
    result.activity = {
        timeline::analyse(timeline, {.type = matmul_type(result.spec.settings.precision)}).profile,
        timeline.warnings};
    if (result.spec.settings.graph == Switch::on) result.activity->profile.phases.clear();
  }

  Backend& backend_;
  const Job& job_;
  JobObserver& observer_;
  RangeNames range_names_{job_};
  KernelChecks checks_;
  int residents_ = 0;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace

RangeNames::RangeNames(const Job& job) {
  const std::vector<std::string> labels = case_labels(job.cases);
  for (std::size_t i = 0; i < labels.size(); ++i)
    names_[job.cases[i]] = job.cases[i].workload + " " + labels[i];
}

void sweep_job(Subject& subject, Backend& backend, const Job& job, JobObserver& observer) {
  std::optional<YardstickTimer> yardstick;
  if (job.times_yardstick) yardstick.emplace(&backend);
  sweep(subject,
        {.cases = job.cases,
         .wanted = job.wanted,
         .measured = job.measured,
         .record = job.record,
         .against_first = job.against_first,
         .yardstick = yardstick ? &*yardstick : nullptr},
        observer);
}

void run_job(Backend& backend, const Job& job, JobObserver& observer) {
  EngineSubject subject(backend, job, observer);
  sweep_job(subject, backend, job, observer);
}

}  // namespace ampbench
