// One case's samples, from a script. Every order starts from the script's first weights.
#pragma once

#include "harness/measure/sampler.h"
#include "harness/subjects/pytorch/stepper.h"

namespace ampbench::pytorch {

constexpr const char* kBrokenLoss =
    "the loss is not finite; `ampbench accuracy` on the same command finds where that starts";

class ScriptSampler final : public Sampler {
 public:
  ScriptSampler(Stepper& stepper, const CaseSpec& spec, std::string range_name)
      : stepper_(stepper), imposed_(imposed_by(spec, stepper.facts())), range_name_(std::move(range_name)) {}

  // The case's first steps, in a row, with the types that ran. They also settle the size of a cycle.
  std::vector<Step> first_steps(std::optional<double> limit_s);
  // Usual steps, as many under each clock as asked for.
  std::vector<Step> usual_steps(std::map<Watch, int> wanted, const char* stage);
  // Under torch.profiler, which writes `trace`, or with no path for Nsight Systems.
  StepsReply profiled_steps(const std::string& trace, bool with_kernels);

  double run_block(int steps) override;
  // The agent does both with each order. Only the loss scale goes on, and never upwards.
  void snapshot() override {}
  void restore() override {}
  int skipped_steps() override { return skipped_; }
  RoundSample sample_round(int block_steps, int phase_steps) override;

  [[nodiscard]] int cycle() const { return cycle_; }
  // A block of that many steps, or of fewer where the script is short.
  [[nodiscard]] int fitted(int wanted) const;
  [[nodiscard]] bool shapes_vary() const { return shapes_vary_; }
  [[nodiscard]] bool loss_broke() const { return loss_broke_; }
  [[nodiscard]] bool moved_bce() const { return moved_bce_; }
  [[nodiscard]] const Imposed& imposed() const { return imposed_; }
  [[nodiscard]] std::optional<std::uint64_t> peak_bytes() const { return peak_bytes_; }

 private:
  StepsOrder order_with_lead_in(const char* stage);
  StepsReply noted(StepsReply reply);

  Stepper& stepper_;
  Imposed imposed_;
  std::string range_name_;
  int cycle_ = 1, skipped_ = 0;
  int busy_workers_ = 0;  // Of a loader that may not keep up with this case.
  int warm_in_start_ = 0;
  bool shapes_vary_ = false, moved_bce_ = false, loss_broke_ = false;
  std::optional<std::uint64_t> peak_bytes_;
};

}  // namespace ampbench::pytorch
