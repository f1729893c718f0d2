// The rules on a run's own figures. tests/harness/timeline has them on traces.
#include <gtest/gtest.h>

#include "harness/findings/from_run.h"

namespace ampbench {
namespace {

// The causes for a healthy 10 ms FP16 case on an A100, once `change` has had its way.
std::string causes_after(const std::function<void(CaseResult&)>& change) {
  Results results{.platform = {"measured", {.kind = "cuda", .name = "A100", .compute_capability = "8.0"}}};
  CaseResult& result = results.cases.emplace_back(
      CaseResult{.spec = {.workload = "w", .batch = 1, .settings = {Precision::fp16}}});
  result.timing = Timing{.step_ms = {10, 10, 10, std::vector<double>(10, 10)}, .steps_per_block = 1};
  result.speedup = Speedup{2, 1.98, 2.02, Verdict::faster, "fp32"};
  change(result);
  std::string causes;
  for (const Finding& finding : find_causes(results)) causes += finding.cause;
  return causes;
}

// Each rule fires at the first value, and is silent at the second.
void expect_threshold(const std::string& cause, double firing, double silent,
                      const std::function<void(CaseResult&, double)>& set) {
  EXPECT_EQ(causes_after([&](CaseResult& result) { set(result, firing); }), cause);
  EXPECT_EQ(causes_after([&](CaseResult& result) { set(result, silent); }), "") << cause;
}

TEST(RunFindings, FireAndStaySilent) {
  expect_threshold("slow-kernel", 0.5, 0.95, [](CaseResult& c, double speedup) {
    c.layers = {{.name = "dw", .ms = 4, .speedup = speedup}};
  });
  expect_threshold("no-hardware", 0.9, 1.3, [](CaseResult& c, double speedup) {
    c.native = false;
    c.speedup = Speedup{speedup, speedup, speedup, speedup > 1 ? Verdict::faster : Verdict::slower};
  });
  expect_threshold("overflow", 8, 1, [](CaseResult& c, double blocks) {
    c.timing = Timing{.step_ms = {10, 10, 10, std::vector<double>(10, 10)},
                      .steps_per_block = 1,
                      .discarded_blocks = static_cast<int>(blocks)};
  });
  expect_threshold("autotune", 2, 0.1, [](CaseResult& c, double gain) {
    c.search = SearchResult{100, 100, {200}, gain, "steps", 100};
  });
  expect_threshold("autotune", 4, 1, [](CaseResult& c, double sizes) {
    c.search = SearchResult{100, 100, std::vector<double>(static_cast<std::size_t>(sizes))};
  });
  expect_threshold("misaligned", 50257, 3, [](CaseResult& c, double size) {
    c.misaligned = {{"layer", static_cast<Index>(size)}};
  });
  expect_threshold("noise", 0.3, 0.03, [](CaseResult& c, double half) {
    c.speedup = Speedup{1, 1 - half, 1 + half};
  });
  expect_threshold("tf32-baseline", 1.2, 1.99, [](CaseResult& c, double speedup) {
    c.speedup_over_torch_default = Speedup{speedup, speedup, speedup};
  });
  expect_threshold("input-bound", 4, 0.5, [](CaseResult& c, double ms) {
    c.spec.settings.data = DataSource::pageable;
    c.timing = Timing{.step_ms = {10}, .phases = ByPhase<PhaseResult>{{{"input", {.device_ms = ms}}}}};
  });
}

TEST(RunFindings, IdlingThatOnlyRecordingCausedIsNoFinding) {
  expect_threshold("launch-bound", 4, 9.9, [](CaseResult& c, double busy_ms) {
    c.activity = Activity{{.step_ms = 30,
                           .busy_ms = busy_ms,
                           .step = {.kernels = 1000, .idle_ms = 30 - busy_ms},
                           .idle_ms = {{timeline::IdleCause::host, 30 - busy_ms}}}};
  });
}

}  // namespace
}  // namespace ampbench
