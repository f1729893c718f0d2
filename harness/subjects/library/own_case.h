// One case of a user's own function: set up as far as its call of State::measure, and warm.
#pragma once

#include "harness/backend/recorder.h"
#include "harness/measure/cache_flush.h"
#include "harness/measure/case_timer.h"
#include "harness/subjects/engine/job.h"
#include "harness/subjects/library/definition.h"
#include "harness/subjects/library/paused_call.h"

namespace ampbench::library {

// What the cases of one job share.
struct Surroundings {
  Backend& backend;
  const Job& job;
  JobObserver& observer;
  RangeNames range_names{job};
  std::optional<CacheFlush> flush;
  std::unique_ptr<Recorder> recorder;
};

class OwnCase final : public TimedCase, private Steppable {
 public:
  OwnCase(Surroundings& shared, const Definition& definition, CaseResult& result);

  void round() override;
  [[nodiscard]] const Rounds& rounds() const override { return timer_->rounds(); }
  [[nodiscard]] bool has_enough() const override { return timer_->has_enough(); }
  [[nodiscard]] double budget_left_ms() const override { return timer_->budget_left_ms(); }
  void conclude() override;
  void record() override;

 private:
  friend class ampbench::State;

  void step(PhaseClock& clock) override;
  void snapshot() override {}
  void restore() override {}
  int skipped_steps() override { return 0; }
  [[nodiscard]] std::span<const std::string> own_phases() const override { return phase_names_; }

  void set_up(const Definition& definition);
  void require_our_stream();
  void profile();
  void record_activity();
  void finish_function();

  Surroundings& shared_;
  Backend& backend_;
  CaseResult& result_;
  const std::string& range_name_;
  std::vector<Buffer> memory_;
  State state_{*this};
  PausedCall call_;  // After what the function uses, so that it ends first.
  std::vector<std::string> phase_names_;
  std::vector<std::function<void()>> phases_;
  std::unique_ptr<Sampler> sampler_;
  std::optional<CaseTimer> timer_;
};

// Sweeps the job's cases, which are the definition's.
void run_own_job(const Definition& definition, Backend& backend, const Job& job, JobObserver& observer);

}  // namespace ampbench::library
