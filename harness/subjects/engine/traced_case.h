// One case of `run --from-trace`.
#pragma once

#include "harness/subjects/engine/job.h"
#include "harness/subjects/engine/op_timer.h"
#include "harness/subjects/engine/placed_ops.h"

namespace ampbench {

// A trace's matmuls, convolutions and attention. A round times each once, and weights it by its count, so the
// "step" is their sum: it has no casts, no other layers and no launch latency.
class TracedCase : public TimedCase {
 public:
  TracedCase(Backend& backend, const Job& job, CaseResult& result, EngineRules rules = {});

  void round() override;
  [[nodiscard]] const Rounds& rounds() const override { return rounds_; }
  [[nodiscard]] bool has_enough() const override { return rounds_.size() >= fewest_rounds_; }
  [[nodiscard]] double budget_left_ms() const override { return budget_left_ms_; }
  void conclude() override;
  void record() override;

 private:
  struct Entry {
    const TracedOp* traced;
    bool scales_for_fp8;  // It is what FP8 adds to that operation.
    std::unique_ptr<PlacedOps> placed;
    std::vector<double> samples;
    bool held = true;
  };

  void add_entry(const TracedOp& traced, bool scales_for_fp8, OpList ops);
  void add_operation(const TracedOp& traced, bool trains);

  Backend& backend_;
  EngineRules rules_;
  Compilation compilation_;
  CaseResult& result_;
  OpTimer held_timer_, unheld_timer_;
  double budget_left_ms_;
  std::size_t fewest_rounds_;
  std::vector<Entry> entries_;
  Rounds rounds_;
};

}  // namespace ampbench
