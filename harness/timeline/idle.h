// Why the GPU had nothing to run, and where the CPU was meanwhile.
#pragma once

#include "harness/timeline/places.h"
#include "harness/timeline/steps.h"

namespace ampbench::timeline {

enum class SyncMaker { user, scaler, optimizer, framework };

// The kind of wait after which the GPU idles longest.
struct Sync {
  SyncMaker maker = SyncMaker::user;
  std::string call;
  GpuEvent::Direction copy = GpuEvent::Direction::other;  // Where it waits for one.
  Phase phase = Phase::forward;
  Place place;
  double count = 0, idle_ms = 0;  // In a step.
};

struct Idling {
  std::map<IdleCause, Place> places;  // For the causes that are not negligible.
  std::optional<Sync> sync;
  double optimizer_ms = 0;  // Of a step's waits for the CPU, those while it is in the optimizer.
};

// Adds each moment of the steps in which the GPU ran nothing to `sums`, under its cause and the CPU's phase.
Idling add_idle_time(const Focus& focus, const Loop& loop, const Steps& steps, const Coverage& searching,
                     StepProfile& sums);

}  // namespace ampbench::timeline
