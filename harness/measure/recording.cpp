#include "harness/measure/recording.h"

#include <fmt/format.h>

namespace ampbench {
namespace {

// It only notes times while the steps run. The names are made afterwards.
class RecordingClock final : public PhaseClock {
 public:
  explicit RecordingClock(Recorder& recorder) : recorder_(recorder) {}

  void run(Timebase& timebase, Steppable& subject, int steps) {
    ranges_.clear();
    for (int step = 0; step < steps; ++step) {
      begin({.step = step});
      subject.step(*this);
      end();
    }
    timebase.synchronize();
  }

  void add_ranges(timeline::Timeline& timeline, std::span<const std::string> own_phases) const {
    for (const Range& range : ranges_) {
      std::string name =
          own_phases.empty() ? name_of(range.phase) : own_phases[static_cast<std::size_t>(range.phase)];
      if (range.step) name = fmt::format("ProfilerStep#{}", *range.step);
      if (range.layer != nullptr) name = "layer " + *range.layer;
      timeline.host.push_back({.start = range.start, .end = range.end, .name = timeline.texts.add(name)});
    }
  }

  void begin_phase(Phase phase) override { begin({.phase = phase}); }
  void end_phase(Phase /*phase*/) override { end(); }
  void begin_layer(const std::string& name) override { begin({.layer = &name}); }
  void end_layer() override { end(); }

 private:
  struct Range {
    std::optional<int> step;
    Phase phase = Phase::input;
    const std::string* layer = nullptr;
    timeline::Nanos start = 0, end = 0;
  };

  void begin(const Range& range) {
    open_.push_back(ranges_.size());
    ranges_.emplace_back(range).start = recorder_.now();
  }

  // CUPTI's is the wall clock, which can be set back.
  void end() {
    Range& range = ranges_[open_.back()];
    range.end = std::max(range.start, recorder_.now());
    open_.pop_back();
  }

  Recorder& recorder_;
  std::vector<Range> ranges_;
  std::vector<std::size_t> open_;
};

}  // namespace

timeline::Timeline record_steps(Timebase& timebase, Recorder& recorder, Steppable& subject, int steps) {
  RecordingClock clock(recorder);
  // The first pass is thrown away: it pays for the profiler's own start, and for the clock's memory.
  for (int pass = 0; pass < 2; ++pass) {
    subject.restore();
    timebase.synchronize();
    recorder.take();
    timebase.synchronize();  // The first call after that waits while CUPTI zeroes a new buffer.
    clock.run(timebase, subject, steps);
  }
  timeline::Timeline timeline = recorder.take();
  clock.add_ranges(timeline, subject.own_phases());
  return timeline;
}

}  // namespace ampbench
