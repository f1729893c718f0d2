// A device and a step in which no real time passes.
#pragma once

#include <algorithm>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/core/phase_clock.h"

namespace ampbench {

// Work runs in order, each piece once it has been issued. A launch blocks while the queue is full.
class FakeQueue final : public Timebase {
 public:
  void launch(double issue_ms, double run_ms) {
    if (ends_.size() >= capacity) now_ = std::max(now_, ends_[ends_.size() - capacity]);
    now_ += issue_ms;
    ends_.push_back(drained_at() + run_ms);
  }
  void drain() { now_ = drained_at(); }

  double host_ms() override { return now_; }
  void synchronize() override {
    ++syncs;
    drain();
  }
  std::unique_ptr<EventSet> make_events(std::size_t count) override {
    return std::make_unique<Events>(*this, count);
  }

  std::size_t capacity = 1024;
  int syncs = 0;

 private:
  struct Events final : EventSet {
    Events(FakeQueue& owner, std::size_t count) : queue(owner), times(count) {}
    void record(std::size_t index) override { times.at(index) = queue.drained_at(); }
    double milliseconds(std::size_t from, std::size_t to) override {
      if (times.at(to) > queue.now_) throw std::logic_error("an event was read before the device reached it");
      return times.at(to) - times.at(from);
    }
    FakeQueue& queue;
    std::vector<double> times;
  };

  [[nodiscard]] double drained_at() const { return std::max(now_, ends_.empty() ? 0 : ends_.back()); }

  double now_ = 1000;
  std::vector<double> ends_;
};

struct FakePhase {
  Phase phase;
  int launches;
  double issue_ms, run_ms;  // Of each launch.
  bool reads_back = false;
};

class FakeTrainer final : public Steppable {
 public:
  struct State {
    int steps = 0, skipped = 0;
  };

  FakeTrainer(FakeQueue& queue, std::vector<FakePhase> phases) : queue_(queue), phases_(std::move(phases)) {}

  void step(PhaseClock& clock) override {
    const bool skips = overflows();
    for (const FakePhase& part : phases_) {
      if (skips && part.phase == Phase::optimizer) continue;
      clock.time(part.phase, [&] {
        for (int i = 0; i < part.launches; ++i) queue_.launch(part.issue_ms, part.run_ms);
        if (part.reads_back) clock.wait([&] { queue_.drain(); });
      });
    }
    ++state.steps;
    state.skipped += skips ? 1 : 0;
  }
  void snapshot() override { saved_ = state; }
  void restore() override {
    queue_.launch(0, 500);  // Slow, so that it would show in any time that it leaked into.
    state = saved_;
  }
  int skipped_steps() override {
    queue_.drain();
    return state.skipped;
  }

  State state;
  std::function<bool()> overflows = [] { return false; };

 private:
  FakeQueue& queue_;
  std::vector<FakePhase> phases_;
  State saved_;
};

}  // namespace ampbench
