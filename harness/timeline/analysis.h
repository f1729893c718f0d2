// The one analysis that serves our own recordings, PyTorch's traces and Nsight Systems' exports.
#pragma once

#include "harness/timeline/clues.h"
#include "harness/timeline/idle.h"
#include "harness/timeline/operations.h"
#include "harness/timeline/parts.h"

namespace ampbench::timeline {

struct ClassTotal {
  std::int64_t count = 0;
  double us = 0;
};

// Of the whole file: every GPU and process, inside steps or not.
struct Totals {
  std::int64_t kernels = 0, memcpys = 0, memsets = 0, sync_calls = 0, graph_ranges = 0, profiler_steps = 0;
  double kernel_us = 0, busy_us = 0, gpu_span_us = 0, sync_us = 0, graph_us = 0;
  std::map<KernelClass, ClassTotal> classes;
};
Totals totals_of(const Focus& focus);

struct StepFigures {
  double step_us = 0, span_us = 0, kernel_us = 0, busy_us = 0;
  std::int64_t kernels = 0;
  StepKind kind = StepKind::steady;
};

// A phase, an operation or a kernel on a timeline, or several short ones that follow each other.
struct SketchSpan {
  enum class What : std::uint8_t { phase, work, copy, wait };

  double start_ms = 0, ms = 0;
  std::size_t name = 0, launched_by = 0;  // Places in Sketch::names.
  What what = What::work;
  KernelClass kind = KernelClass::unknown;
  Arithmetic type = Arithmetic::unknown;  // Of a matmul.
  int count = 1;                          // With more, the fields but for the times are the longest one's.
};
struct SketchLane {
  std::string title;
  bool on_gpu = false;
  std::vector<SketchSpan> spans;  // By start, and never more than a few thousand.
};
// The median step, from when the CPU begins it until its last kernel ends.
struct Sketch {
  double ms = 0;
  std::vector<std::string> names;  // Whole ones. The first is empty.
  std::vector<SketchLane> lanes;
};
Sketch sketch_of(const Focus& focus, const Loop& loop, const Steps& steps);

struct Analysis {
  Origin origin = Origin::pytorch;
  std::optional<Gpu> gpu;  // Empty where no work ran on one. Its name may be unknown.
  std::size_t feeds = 0;
  bool has_calls = false, has_operations = false, has_shapes = false;
  std::vector<std::string> warnings;
  Totals totals;
  StepSource step_source = StepSource::none;
  std::vector<StepFigures> steps;  // Empty if none was found; the profile then covers the whole trace.
  StepProfile profile;  // This and all that follows describe the steady steps, but for the loop's counts.
  LoopCounts loop;
  int searches = 0, searched_shapes = 0;
  double search_ms = 0;
  std::vector<Operation> operations;
  std::vector<Kernel> kernels;
  Sketch sketch;
  BusyParts busy;
  Idling idling;
  Clues clues;
  std::string case_name;
  std::optional<int> rank;
  std::size_t foreign_events = 0;
  bool lost_events = false, cut_short = false;
  int world_size = 0;

  [[nodiscard]] int steps_of_kind(StepKind kind) const {
    return static_cast<int>(std::ranges::count(steps, kind, &StepFigures::kind));
  }
};

Analysis analyse(const Timeline& timeline, const Scope& scope = {});

// One analysis for each case in a capture of ampbench's own ranges, or for each process that keeps a GPU at
// work, or else just the one.
std::vector<Analysis> analyse_each(const Timeline& timeline);

}  // namespace ampbench::timeline
