#include "harness/subjects/engine/scaling_clock.h"

#include "harness/results/statistics.h"

namespace ampbench {

ScalingClock::ScalingClock(Backend& backend, Trainer& trainer) : backend_(backend), trainer_(trainer) {
  const auto count =
      std::ranges::count_if(trainer.model().ops(), [](const Op* op) { return is_fp8_scaling(*op); });
  events_ = backend.make_events(2 * static_cast<std::size_t>(count));
}

std::size_t ScalingClock::run_marked(const Program& program, std::size_t events) {
  std::size_t index = 0;
  for (const Segment& segment : program) {
    for (const Op& op : segment.ops) {
      const bool is_open = events % 2 == 1;
      if (is_fp8_scaling(op) != is_open) events_->record(events++);
      trainer_.executable().run_op(program, index++);
    }
  }
  return events;  // Even, since a matmul follows all scaling.
}

void ScalingClock::time_pass() {
  trainer_.load_first_batch();
  const Variant& variant = trainer_.model().variants[0];
  const std::size_t events = run_marked(variant.backward, run_marked(variant.forward, 0));
  backend_.synchronize();
  double& ms = samples_.emplace_back(0);
  for (std::size_t i = 0; i < events; i += 2) ms += events_->milliseconds(i, i + 1);
}

double ScalingClock::median_ms() const { return median_of(samples_); }

}  // namespace ampbench
