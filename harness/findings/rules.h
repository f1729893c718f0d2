// One rule for each cause. A run and a trace both become Evidence, so the same rules judge both.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "harness/findings/causes.h"
#include "harness/results/results.h"
#include "harness/timeline/ranks.h"

namespace ampbench {

struct Slowdown {
  std::string operation;
  double before_ms = 0, after_ms = 0;
  std::string detail;  // What it runs, where that is known.
};

// Times are for one step. What a source cannot tell stays empty.
struct Evidence {
  double step_ms = 0;
  std::string unit = "step";  // Or "trace", where no step was found.
  std::optional<GpuModel> gpu;
  std::optional<timeline::StepProfile> profile;  // Of a GPU.
  std::optional<Precision> amp;                  // FP16 or BF16, where mixed precision is on.
  double input_ms = 0;                           // For which the device waits for data.
  std::vector<Slowdown> slowdowns;               // Each against its FP32 twin.
  std::vector<std::string> misaligned;
  std::optional<double> misaligned_ms;
  bool may_have_convolutions = true;

  // A trace's.
  timeline::LoopCounts loop;
  int searches = 0, searched_shapes = 0;
  double search_ms = 0;

  // A run's.
  bool emulated = false, host_bound = false;
  std::optional<Speedup> speedup, speedup_over_default;
  std::optional<SearchResult> search;
  std::vector<std::string> throttling;

  // All that a trace shows, for the rules that only a trace can feed, and for fitting the advice.
  const timeline::Analysis* trace = nullptr;
  const timeline::Ranks* ranks = nullptr;
  std::optional<double> reported_ms;  // apply_rules() sets it, so that no small loss hides a larger.
};

constexpr const char* kRightLoopOrder =
    "Keep this order: backward, scaler.unscale_(optimizer), clip, step, scaler.update(), zero_grad";

std::vector<Finding> apply_rules(const Evidence& evidence);

// What breaks training comes first, then what costs time, the dearest first, and last what only limits the
// gain.
void rank_findings(std::vector<Finding>& findings);

}  // namespace ampbench
