// The clock behind `run --layers`.
#pragma once

#include "harness/measure/clocks.h"
#include "harness/results/results.h"
#include "harness/training/model.h"

namespace ampbench {

// Times each layer between two events, with no sync inside the step. Where the host is the limit, the time
// that the device waits for a layer's launches is in that layer's.
class LayerClock final : public MarkingClock {
 public:
  LayerClock(Timebase& timebase, const Model& model);

  // One step at each input size.
  void time_cycle(Steppable& subject);
  // Each layer's median over the cycles, for one step.
  [[nodiscard]] std::vector<LayerResult> results() const;

  void begin_phase(Phase phase) override;
  void begin_layer(const std::string& name) override;
  void end_layer() override;

 private:
  Timebase& timebase_;
  std::size_t cycle_;
  std::vector<LayerResult> layers_;
  std::map<std::pair<Phase, std::string>, std::size_t> index_;
  std::vector<std::vector<double>> samples_;
  std::unique_ptr<EventSet> events_;
  Phase phase_ = Phase::forward;
  std::vector<std::pair<Phase, const std::string*>> visited_;
};

}  // namespace ampbench
