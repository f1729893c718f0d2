#include "harness/subjects/library/own_case.h"

#include "harness/core/stopwatch.h"
#include "harness/measure/cold_sampler.h"
#include "harness/measure/recording.h"
#include "harness/subjects/library/phase_usage.h"
#include "harness/timeline/analysis.h"

namespace ampbench::library {
namespace {

constexpr int kRecordedSteps = 3;

// The sweep turns standard exceptions into a case's status; anything else would end the worker. The user's
// own check may have met a fault that has ended the device, which the sync then throws in its place.
template <class Work>
void run_users_code(Backend& backend, const Work& work) {
  try {
    work();
  } catch (const std::exception&) {
    backend.synchronize();
    throw;
  } catch (...) {
    backend.synchronize();
    throw Error("your function threw something that is no std::exception");
  }
}

class OwnSubject final : public Subject {
 public:
  OwnSubject(Surroundings& shared, const Definition& definition) : shared_(shared), definition_(definition) {}

  std::unique_ptr<TimedCase> load(CaseResult& result) override {
    return std::make_unique<OwnCase>(shared_, definition_, result);
  }
  [[nodiscard]] bool recording_spoils_timing() const override { return shared_.backend.has_own_queue(); }

 private:
  Surroundings& shared_;
  const Definition& definition_;
};

}  // namespace

OwnCase::OwnCase(Surroundings& shared, const Definition& definition, CaseResult& result)
    : shared_(shared),
      backend_(shared.backend),
      result_(result),
      range_name_(shared.range_names.of(result.spec)) {
  const nvtx::Range range(range_name_);
  set_up(definition);
  Steppable& steps = *this;
  if (result.spec.cold_l2) {
    if (!shared.flush) shared.flush.emplace(backend_);
    sampler_ = std::make_unique<ColdSampler>(backend_, *shared.flush, steps);
  } else {
    sampler_ = std::make_unique<LocalSampler>(backend_, steps);
  }
  {
    const nvtx::Range warming(nvtx::Stage::warm_up);
    result.first_step_ms = LocalSampler(backend_, steps).run_block(1);
  }
  if (result.spec.cold_l2 && backend_.has_own_queue()) require_our_stream();
  timer_.emplace(*sampler_, TimerSettings{.budget_ms = shared.job.worker_budget_ms(),
                                          .fewest_rounds = shared.job.fewest_rounds(),
                                          .own_phases = phase_names_});
  timer_->warm_up();
  if (shared.job.profile) profile();
}

void OwnCase::set_up(const Definition& definition) {
  const Stopwatch setting_up;
  run_users_code(backend_, [&] {
    call_.start([&] {
      backend_.make_current();
      definition.function(state_);
    });
  });
  if (phases_.empty()) throw Error("your function returned without calling state.measure()");
  backend_.synchronize();  // It may have used other streams.
  result_.setup_ms = setting_up.milliseconds();
}

// A cold step is timed by events on our stream, which would not see work on another.
void OwnCase::require_our_stream() {
  constexpr int kTries = 5;
  constexpr double kLongerThanAnIdleSyncMs = 0.2;
  const int steps = static_cast<int>(std::clamp(4 / LocalSampler(backend_, *this).run_block(1), 1.0, 200.0));
  const Buffer word = backend_.allocate(1);
  PhaseClock untimed;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    for (int i = 0; i < steps; ++i) step(untimed);
    std::byte ignored{};
    backend_.read(&ignored, word.get(), 1);  // Waits for our stream alone.
    const Stopwatch rest;
    backend_.synchronize();
    if (rest.milliseconds() < kLongerThanAnIdleSyncMs) return;
  }
  throw Error(
      "--cold-l2 times state.stream() alone, and the step leaves work on another; launch on that one");
}

void OwnCase::step(PhaseClock& clock) {
  for (std::size_t i = 0; i < phases_.size(); ++i)
    clock.time(static_cast<Phase>(i), [&] { run_users_code(backend_, phases_[i]); });
}

void OwnCase::profile() {
  backend_.set_profiling(true);
  {
    // Again, since a profiler does not see a range that opened before it started.
    const nvtx::Range case_range(range_name_);
    const nvtx::Range range(nvtx::Stage::profile);
    sampler_->run_block(kRecordedSteps);
  }
  backend_.set_profiling(false);
}

void OwnCase::round() {
  const nvtx::Range range(range_name_);
  timer_->round();
  if (const auto sample = backend_.sample_clocks()) result_.add_clocks(*sample);
}

void OwnCase::conclude() {
  result_.timing = timer_->timing();
  if (!backend_.has_own_queue()) result_.timing->launch_bound = false;
  if (!shared_.job.record) finish_function();
}

void OwnCase::record() {
  const auto fail = [&](const std::exception& error) {
    result_ = {.spec = result_.spec, .status = Status::failed, .reason = error.what()};
  };
  try {
    try {
      record_activity();
    } catch (const std::exception& error) {
      result_.unrecorded = error.what();
    }
    finish_function();
  } catch (const DeviceLost& error) {
    fail(error);
    throw;
  } catch (const std::exception& error) {
    fail(error);
  }
}

void OwnCase::record_activity() {
  if (!shared_.recorder) shared_.recorder = backend_.start_recording();
  const timeline::Timeline timeline = record_steps(backend_, *shared_.recorder, *this, kRecordedSteps);
  if (backend_.has_own_queue() && timeline.gpu.empty())
    throw Unsupported(
        "CUPTI saw no work on the GPU; check cudaGetLastError() after your launches, or for CPU code pass "
        "--device cpu");
  const std::vector<CaseSpec>& cases = shared_.job.cases;
  result_.trace = shared_.observer.recorded(std::ranges::find(cases, result_.spec) - cases.begin(), timeline);
  if (!backend_.has_own_queue()) return;
  result_.activity = {.profile = timeline::analyse(timeline).profile,
                      .warnings = timeline.warnings,
                      .own_phases = usage_by_phase(timeline, phase_names_, kRecordedSteps)};
  result_.activity->profile.phases.clear();  // Those are a training step's.
}

// What follows measure() may check the result.
void OwnCase::finish_function() {
  backend_.synchronize();
  phases_.clear();
  run_users_code(backend_, [&] { call_.finish(); });
}

void run_own_job(const Definition& definition, Backend& backend, const Job& job, JobObserver& observer) {
  Surroundings shared{.backend = backend, .job = job, .observer = observer};
  OwnSubject subject(shared, definition);
  sweep_job(subject, backend, job, observer);
}

}  // namespace ampbench::library
