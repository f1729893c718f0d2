// Fixed costs, on the host's clock. Each row's time is for one launch, sync, read or phase.
#include "benchmarks/support/suite.h"
#include "harness/core/stopwatch.h"
#include "harness/measure/clocks.h"

namespace ampbench::bench {
namespace {

constexpr Index kFixedCostSamples = 200;  // Times this short would otherwise be repeated for minutes.

Subject host_timed(Index count, std::function<void()> work) {
  return {[count, work = std::move(work)] {
    const Stopwatch stopwatch;
    work();
    return stopwatch.milliseconds() / static_cast<double>(count);
  }};
}

Subject launches(Backend& backend, Precision precision, Index count, bool as_graph) {
  const Tensor one = Tensor::make(autocast_type(precision), {1});
  const auto ops = std::make_shared<PlacedOps>(backend, OpList{{Add{one, one.like(), one.like()}}});
  std::function<void()> issue = [ops, count] {
    for (Index i = 0; i < count; ++i) ops->run();
  };
  if (as_graph) issue = backend.capture(issue);
  return host_timed(count, [&backend, ops, issue] {
    issue();
    backend.synchronize();
  });
}

// Keeps each clock's own cost, and leaves out the wait for the device.
class WithoutSyncs final : public Timebase {
 public:
  explicit WithoutSyncs(Backend& backend) : backend_(backend) {}
  void synchronize() override {}
  std::unique_ptr<EventSet> make_events(std::size_t count) override { return backend_.make_events(count); }

 private:
  Backend& backend_;
};

// What timing adds to a phase that has no work in it.
Subject empty_phases(Backend& backend, const std::string& kind) {
  return {[&backend, kind] {
    WithoutSyncs timebase(backend);
    StepTotals totals{};
    MarkingClock marking;
    SyncedClock synced(timebase, totals);
    InFlightClock in_flight(timebase, totals);
    MarkingClock& clock = kind == "synced" ? synced : (kind == "in_flight" ? in_flight : marking);
    backend.synchronize();
    const Stopwatch stopwatch;
    for (std::size_t phase = 0; phase < kPhaseCount; ++phase) clock.time(static_cast<Phase>(phase), [] {});
    return stopwatch.milliseconds() / kPhaseCount;
  }};
}

}  // namespace

void add_launch_rows(Suite& suite) {
  Backend& backend = suite.backend();
  const auto add = [&](const std::string& name, std::function<Subject()> make) {
    suite.add(name, Precision::fp32, std::move(make), kFixedCostSamples);
  };
  for (const Shape& shape : suite.shapes("LAUNCHES", {{{1}, {100}}, {{1}, {100}}, {{3}}})) {
    for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
      for (const bool as_graph : {false, true}) {
        if (as_graph && !backend.supports_graphs()) continue;
        add(fmt::format("{}/{}/{}", as_graph ? "graph_replay" : "launch", shape[0], name_of(precision)),
            [&backend, precision, shape, as_graph] {
              return launches(backend, precision, shape[0], as_graph);
            });
      }
    }
  }
  add("sync", [&backend] { return host_timed(1, [&backend] { backend.synchronize(); }); });
  add("read_back", [&backend] {
    return host_timed(1, [&backend, value = backend.allocate(sizeof(float))] {
      float copy = 0;
      backend.read(&copy, value.get(), sizeof copy);
    });
  });
  for (const std::string kind : {"marked", "synced", "in_flight"})
    add("empty_phase/" + kind, [&backend, kind] { return empty_phases(backend, kind); });
}

}  // namespace ampbench::bench
