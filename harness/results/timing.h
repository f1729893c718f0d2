// A case's raw samples, and the figures that they come to. Times are milliseconds for one step.
#pragma once

#include <array>

#include "harness/results/by_phase.h"
#include "harness/results/statistics.h"

namespace ampbench {

// What the three clocks saw of one phase.
struct PhaseTotals {
  bool ran = false;
  double synced = 0;
  double drained_host = 0;  // Issuing the phase into an empty queue.
  double device = 0, host = 0, wait = 0;
  double backlog = 0;  // How far the device was behind the host when the host left the phase.
};
using StepTotals = std::array<PhaseTotals, kMostPhases>;

StepTotals per_step(StepTotals totals, int steps);

struct CaseSamples {
  Rounds rounds;
  std::vector<StepTotals> phase_rounds;  // None for a graph.
  int steps_per_block = 1, skipped_steps = 0, warmup_skipped_steps = 0;
  std::vector<std::string> own_phases;  // As in Steppable.
};

struct PhaseResult {
  Stat synced_ms;
  double device_ms = 0, host_ms = 0, wait_ms = 0;
  bool queue_full = false;  // host_ms probably includes time blocked inside launch calls.
};

// How long fixed pieces of work took among the rounds. They change only when the machine does.
struct Yardstick {
  std::optional<double> cpu_us, device_us;
};

// One process's part in a case's timing.
struct WorkerShare {
  std::size_t rounds = 0;  // That many of the step's samples, after those of the workers before it.
  Yardstick yardstick;
};

struct Timing {
  Stat step_ms;
  std::optional<ByPhase<PhaseResult>> phases;  // None for a graph.
  std::optional<double> outside_phases_ms;     // The step less its synced phases; often negative.
  bool launch_bound = false;
  int steps_per_block = 0, discarded_blocks = 0, skipped_steps = 0, warmup_skipped_steps = 0;
  std::vector<WorkerShare> workers;  // None in the first release's files.

  // The step's samples, a list for each worker.
  [[nodiscard]] std::vector<std::vector<double>> samples_by_worker() const;
  // Takes in what a later worker measured of the same case.
  void add(const Timing& more);
};

// Needs at least one round that was kept.
Timing timing_from(const CaseSamples& samples);

}  // namespace ampbench
