#include "harness/subjects/engine/job.h"

#include <gtest/gtest.h>

#include "harness/results/baselines.h"
#include "harness/subjects/engine/matrix.h"
#include "tests/harness/subjects/engine/limited_backend.h"

namespace ampbench {
namespace {

// Large enough that a case, and not the small checks before it, decides how much memory is used.
constexpr Index kSweptWidth = 200;

class SweepTest : public testing::Test, public JobObserver {
 protected:
  void run(const std::vector<Precision>& precisions, const std::vector<Index>& batches = {kSweptWidth}) {
    Job job{.source = find_workload("mlp"), .budget_s = 0};
    job.cases = expand_cases(job.source,
                             Axes{.overrides = {{"width", kSweptWidth}}}
                                 .choose(&StepSettings::precision, precisions)
                                 .choose(&CaseSpec::batch, batches),
                             false);
    for (std::size_t index = 0; index < job.cases.size(); ++index) job.wanted.push_back(index);
    cases.assign(job.cases.size(), {});
    reported.clear();
    turns.clear();
    backend.most_used = 0;
    run_job(backend, job, *this);
    EXPECT_TRUE(std::ranges::is_permutation(reported, job.wanted)) << "each case is reported once";
    EXPECT_EQ(backend.used, 0);
  }

  std::size_t memory_for(const std::vector<Precision>& precisions) {
    run(precisions);
    return backend.most_used;
  }

  // FP16's matrix products with at least this many rows do `instead`.
  void spoil_products(Index rows, const std::function<void(std::byte*)>& instead) {
    backend.spoil = [=](const Op& op, Plan& plan) {
      const auto* gemm = std::get_if<Gemm>(&op);
      if (gemm != nullptr && gemm->a.type == DType::f16 && gemm->m() >= rows) plan.run = instead;
    };
  }

  [[nodiscard]] std::vector<Status> statuses() const {
    std::vector<Status> all(cases.size());
    std::ranges::transform(cases, all.begin(), &CaseResult::status);
    return all;
  }

  void working_on(std::size_t index) override { turns += std::to_string(index); }
  void progress(const std::string& /*text*/) override {}
  void finished(std::size_t index, const CaseResult& result) override {
    cases.at(index) = result;
    reported.push_back(index);
  }

  const std::vector<Precision> three{Precision::fp32, Precision::fp16, Precision::bf16};
  LimitedBackend backend;
  std::vector<CaseResult> cases;
  std::vector<std::size_t> reported;
  std::string turns;
};

TEST_F(SweepTest, AlternatesCasesBackAndForth) {
  run(three);
  const std::string loading = "012";
  EXPECT_TRUE(turns.starts_with(loading + "012210012210012210012210012210")) << turns;
  EXPECT_FALSE(cases[0].speedup.has_value());
  EXPECT_TRUE(cases[1].speedup.value().paired);
  EXPECT_TRUE(cases[2].speedup.value().paired);
}

TEST_F(SweepTest, TimesEachCaseWithItsBaselineWhereTwoFit) {
  backend.capacity = memory_for({Precision::fp32, Precision::fp16});
  run(three);
  EXPECT_EQ(statuses(), std::vector(3, Status::ok));
  EXPECT_NE(turns.find("01100110"), std::string::npos) << turns;
  EXPECT_NE(turns.find("02200220"), std::string::npos) << turns;
  EXPECT_TRUE(cases[1].speedup.value().paired);
  EXPECT_TRUE(cases[2].speedup.value().paired);
}

TEST_F(SweepTest, GivesAnUnpairedSpeedupWhereOneFits) {
  backend.capacity = std::max(memory_for({Precision::fp32}), memory_for({Precision::fp16}));
  run(three);
  ASSERT_EQ(statuses(), std::vector(3, Status::ok));
  settle_speedups(cases);
  for (const CaseResult& result : {cases[1], cases[2]}) {
    EXPECT_FALSE(result.speedup.value().paired);
    EXPECT_DOUBLE_EQ(result.speedup.value().median,
                     cases[0].timing.value().step_ms.median / result.timing.value().step_ms.median);
  }
}

TEST_F(SweepTest, WithdrawsASpeedupWhoseBaselineFailsLater) {
  run(three);
  ASSERT_TRUE(cases[1].speedup.has_value());
  cases[0] = {.spec = cases[0].spec, .status = Status::failed, .reason = "in a later worker"};
  settle_speedups(cases);
  EXPECT_FALSE(cases[1].speedup.has_value());
  EXPECT_TRUE(cases[1].timing.has_value());
}

TEST_F(SweepTest, GoesOnAfterACaseThatCannotFit) {
  backend.capacity = 2 * memory_for({Precision::fp32});
  run({Precision::fp32}, {kSweptWidth, 100 * kSweptWidth, kSweptWidth / 2});
  EXPECT_EQ(statuses(), (std::vector{Status::ok, Status::out_of_memory, Status::ok}));
  EXPECT_NE(cases[1].reason.find("lower --batch"), std::string::npos) << cases[1].reason;
  EXPECT_FALSE(cases[1].timing.has_value());
}

TEST_F(SweepTest, FailsACaseWhoseKernelIsWrong) {
  spoil_products(0, [](std::byte*) {});
  run(three);
  EXPECT_EQ(statuses(), (std::vector{Status::ok, Status::failed, Status::ok}));
  EXPECT_TRUE(cases[1].reason.starts_with("the check '")) << cases[1].reason;
}

TEST_F(SweepTest, FailsACaseWhosePlanIsWrongOnlyAtItsRealShape) {
  spoil_products(kSweptWidth, [](std::byte*) {});
  run(three);
  EXPECT_EQ(statuses(), (std::vector{Status::ok, Status::failed, Status::ok}));
  EXPECT_NE(cases[1].reason.find("gave a wrong result"), std::string::npos) << cases[1].reason;
}

TEST_F(SweepTest, BlamesTheCaseThatLostTheDeviceAndStops) {
  spoil_products(kSweptWidth, [](std::byte*) { throw DeviceLost("an illegal address"); });
  EXPECT_THROW(run(three), DeviceLost);
  EXPECT_EQ(reported, std::vector<std::size_t>{1});
  EXPECT_EQ(cases[1].status, Status::failed);
  EXPECT_EQ(cases[1].reason, "an illegal address");
}

}  // namespace
}  // namespace ampbench
