// The order in which one case is timed, whatever its subject.
#pragma once

#include "harness/measure/sampler.h"

namespace ampbench {

struct TimerSettings {
  double budget_ms = 2000;
  int cycle = 1;           // Input sizes, or a loader's workers; a block holds whole cycles of them.
  bool has_phases = true;  // A graph has none.
  bool has_scaler = false;
  std::size_t fewest_rounds = kFewestRounds;
  std::vector<std::string> own_phases;  // As in Steppable.
  bool marks_stages = true;             // For NVTX. A script does that in its own process.
};

class CaseTimer {
 public:
  CaseTimer(Sampler& sampler, const TimerSettings& settings)
      : sampler_(sampler), settings_(settings), samples_{.own_phases = settings.own_phases} {}

  // Sizes the block, lets the loss scale settle, and takes the snapshot that every round starts from.
  void warm_up();
  // Restores the snapshot and times one block. The first rounds also time the phases. Throws if too few are
  // clean.
  void round();

  [[nodiscard]] const Rounds& rounds() const { return samples_.rounds; }
  [[nodiscard]] bool has_enough() const;
  [[nodiscard]] double budget_left_ms() const { return settings_.budget_ms - spent_ms_; }
  [[nodiscard]] Timing timing() const { return timing_from(samples_); }

 private:
  [[nodiscard]] int whole_cycles(double steps) const;

  Sampler& sampler_;
  TimerSettings settings_;
  int phase_steps_ = 1;
  double spent_ms_ = 0;
  CaseSamples samples_;
};

}  // namespace ampbench
