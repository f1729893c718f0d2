// One case of a workload, from its checks and set-up to its rounds.
#pragma once

#include <set>

#include "harness/backend/recorder.h"
#include "harness/measure/case_timer.h"
#include "harness/subjects/engine/job.h"
#include "harness/subjects/engine/layer_clock.h"
#include "harness/training/trainer.h"

namespace ampbench {

// Runs the small cases of each operation that a model uses, once for each precision in a process.
class KernelChecks {
 public:
  void check(Backend& backend, const Model& model);

 private:
  void check_in(Precision precision, Backend& backend, const Model& model);

  std::set<std::pair<Precision, std::string>> passed_;
};

// A case that is on the device and warm, ready for its rounds.
class LiveCase : public TimedCase {
 public:
  using Recording = std::function<void(LiveCase&)>;
  LiveCase(Backend& backend, const Job& job, CaseResult& result, KernelChecks& checks, std::string range_name,
           Recording recording = {}, const EngineRules& rules = {});

  void round() override;
  [[nodiscard]] const Rounds& rounds() const override { return timer_->rounds(); }
  [[nodiscard]] bool has_enough() const override { return timer_->has_enough(); }
  [[nodiscard]] double budget_left_ms() const override { return timer_->budget_left_ms(); }
  // Throws if the loss is no longer finite.
  void conclude() override;
  void record() override { recording_(*this); }

  timeline::Timeline steps_under(Recorder& recorder);
  [[nodiscard]] Sampler& sampler() const { return *sampler_; }
  [[nodiscard]] Trainer& trainer() const { return *trainer_; }

 private:
  void set_up(const Job& job, KernelChecks& checks, const EngineRules& rules);
  void search_algorithms();
  void learn_one_batch(const Job& job);
  void profile();

  Backend& backend_;
  CaseResult& result_;
  std::string range_name_;
  Recording recording_;
  std::unique_ptr<Trainer> trainer_;
  std::unique_ptr<Sampler> sampler_;
  std::unique_ptr<CaseTimer> timer_;
  std::unique_ptr<LayerClock> layer_clock_;
};

}  // namespace ampbench
