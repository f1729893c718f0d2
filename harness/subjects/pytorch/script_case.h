// One case of a script, warm and ready for its rounds.
#pragma once

#include "harness/measure/case_timer.h"
#include "harness/measure/subject.h"
#include "harness/subjects/pytorch/script_sampler.h"

namespace ampbench::pytorch {

struct CaseOptions {
  double budget_s = 2;
  bool layers = false;
  bool nsight = false;  // Three steps between cudaProfilerStart and Stop.
  // A first step that takes longer is given up. For a type that the device only emulates, and nobody asked
  // for.
  std::optional<double> patience_s;
};

class ScriptCase final : public TimedCase {
 public:
  using Recording = std::function<void(ScriptSampler&)>;
  ScriptCase(Stepper& stepper, CaseResult& result, const std::string& label, const CaseOptions& options,
             Recording recording);

  void round() override;
  [[nodiscard]] const Rounds& rounds() const override { return timer_->rounds(); }
  [[nodiscard]] bool has_enough() const override { return timer_->has_enough(); }
  [[nodiscard]] double budget_left_ms() const override { return timer_->budget_left_ms(); }
  void conclude() override;
  void record() override { recording_(sampler_); }

 private:
  void describe();
  std::vector<Step> first_steps();
  void note_types(const std::map<std::string, std::string>& types);

  Stepper& stepper_;
  CaseResult& result_;
  CaseOptions options_;
  Recording recording_;
  ScriptSampler sampler_;
  std::optional<CaseTimer> timer_;
  std::vector<Step> layer_steps_;
};

}  // namespace ampbench::pytorch
