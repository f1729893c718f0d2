#include "harness/measure/clocks.h"

namespace ampbench {

void MarkingClock::step(Steppable& subject) {
  const nvtx::Range range(nvtx::Stage::step);
  own_phases_ = subject.own_phases();
  subject.step(*this);
}

void MarkingClock::begin_phase(Phase phase) {
  if (own_phases_.empty()) return nvtx::push(phase);
  nvtx::push(own_phases_[static_cast<std::size_t>(phase)]);
}

void SyncedClock::begin_phase(Phase phase) {
  timebase_.synchronize();
  MarkingClock::begin_phase(phase);
  start_ = timebase_.host_ms();
}

void SyncedClock::end_phase(Phase phase) {
  PhaseTotals& total = totals_[static_cast<std::size_t>(phase)];
  total.drained_host += timebase_.host_ms() - start_;
  timebase_.synchronize();
  total.synced += timebase_.host_ms() - start_;
  total.ran = true;
  MarkingClock::end_phase(phase);
}

InFlightClock::InFlightClock(Timebase& timebase, StepTotals& totals)
    : timebase_(timebase), totals_(totals), events_(timebase.make_events(kMostIntervals + 1)) {}

void InFlightClock::step(Steppable& subject) {
  count_ = 0;
  timebase_.synchronize();
  events_->record(0);
  const double origin = timebase_.host_ms();
  MarkingClock::step(subject);
  timebase_.synchronize();
  for (std::size_t i = 0; i < count_; ++i) {
    PhaseTotals& total = totals_[static_cast<std::size_t>(intervals_[i].phase)];
    total.device += events_->milliseconds(i, i + 1);
    total.backlog += std::max(0.0, events_->milliseconds(0, i + 1) - (intervals_[i].host_end - origin));
  }
}

void InFlightClock::begin_phase(Phase phase) {
  MarkingClock::begin_phase(phase);
  waited_ = 0;
  start_ = timebase_.host_ms();
}

void InFlightClock::end_phase(Phase phase) {
  const double end = timebase_.host_ms();
  intervals_.at(count_) = {phase, end};
  events_->record(++count_);
  PhaseTotals& total = totals_[static_cast<std::size_t>(phase)];
  total.host += end - start_ - waited_;
  total.wait += waited_;
  MarkingClock::end_phase(phase);
}

}  // namespace ampbench
