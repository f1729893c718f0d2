#include "harness/backend/check/op_case.h"
#include "harness/backend/check/plan_check.h"
#include "harness/core/error.h"
#include "tests/simulated_gpu/checks/fixture.h"

namespace ampbench::simulated {
namespace {

std::string expected_refusal(const std::string& name) {
  if (!kHasCudnn) return "this build has no cuDNN";
  if (name.find("fused attention") == std::string::npos) return "no refusal";
  if (card().capability < 80) return "compute capability 8.0";
  return kHasFrontend ? "no refusal" : "lacks NVIDIA's cudnn-frontend";
}

class CudaOps : public OnBackend {
 protected:
  // Only the cases whose names have `part`.
  void expect_reference(const std::vector<Precision>& precisions, const std::string& part = "") {
    for (const Precision precision : precisions) {
      int checked = 0;
      for (const OpCase& test : op_cases(precision, Depth::full)) {
        if (test.name.find(part) == std::string::npos) continue;
        try {
          EXPECT_EQ(check_case(*backend, test), std::nullopt) << test.name;
          ++checked;
        } catch (const Unsupported& refusal) {
          EXPECT_TRUE(contains(refusal.what(), expected_refusal(test.name))) << test.name;
        }
      }
      EXPECT_GT(checked, 0);
    }
    EXPECT_EQ(device().last_refusal, "");
  }

  Gemm one_by_one(DType type, double a, Math math = Math::strict) {
    return {tensor(type, {1, 1}, {a}), tensor(type, {1, 1}, {1}), tensor(type, {1, 1}), false, false, math};
  }

  double product_of(const Gemm& op) {
    run_once(*backend, op);
    return download_element(*backend, op.c);
  }
};

const std::vector<Precision> kAllPrecisions{Precision::fp32, Precision::tf32, Precision::fp16,
                                            Precision::bf16};

TEST_F(CudaOps, MatchTheReferenceOnT4) {
  start("T4");
  expect_reference({Precision::fp32, Precision::fp16});
}

TEST_F(CudaOps, MatchTheReferenceOnA100WithWarpsReversed) {
  start("A100", "", "reversed");
  expect_reference(kAllPrecisions);
}

TEST_F(CudaOps, MatchTheReferenceOnH100) {
  start("H100");
  expect_reference(kAllPrecisions);
}

TEST_F(CudaOps, MatchTheReferenceInFp8InBothOrdersOfWarps) {
  for (const char* warps : {"forward", "reversed"}) {
    start("H100", "", warps);
    expect_reference({Precision::fp8});
  }
}

TEST_F(CudaOps, AnFp8MatmulFallsBackToABiasKernelOrIsUnsupported) {
  start("H100", "no-bias-heuristic");
  expect_reference({Precision::fp8}, "scaled gemm");
  start("H100", "no-heuristic");
  const ScaledGemm op{tensor(DType::e4m3, {16, 16}), tensor(DType::e4m3, {16, 16}), tensor(DType::f32, {1}),
                      tensor(DType::f32, {1}), tensor(DType::bf16, {16, 16})};
  EXPECT_TRUE(contains(message_of<Unsupported>([&] { planner->plan(op); }), "cuBLASLt has no algorithm"));
}

TEST_F(CudaOps, AWrongFp8MatmulIsCaughtAtItsRealShape) {
  for (const char* fault : {"", "wrong-gemm=fp8"}) {
    start("H100", fault);
    const ScaledGemm op{tensor(DType::e5m2, {40, 64}), tensor(DType::e4m3, {32, 64}), tensor(DType::f32, {1}),
                        tensor(DType::f32, {1}), tensor(DType::f32, {40, 32})};
    const Plan plan = planner->plan(op);
    const Buffer workspace = backend->allocate(plan.workspace_bytes);
    EXPECT_EQ(check_plan(*backend, op, plan, workspace.get()).has_value(), *fault != 0);
  }
}

TEST_F(CudaOps, FallBackWhenTheHeuristicFindsNothing) {
  for (const auto& [fault, algorithm] : {std::pair{"no-bias-heuristic", "cublasLt, then a bias kernel"},
                                         {"no-heuristic", "cublasGemmEx, then a bias kernel"}}) {
    start("A100", fault);
    expect_reference(kAllPrecisions, " gemm ");
    Gemm op = one_by_one(DType::f16, 1);
    op.bias = tensor(DType::f16, {1});
    EXPECT_EQ(planner->plan(op).algorithm, algorithm);
  }
}

TEST_F(CudaOps, K80MultipliesWithSgemm) {
  start("K80");
  expect_reference({Precision::fp32, Precision::fp16}, " gemm ");
  EXPECT_EQ(planner->plan(one_by_one(DType::f32, 1)).algorithm, "cublasSgemm");
  Gemm op = one_by_one(DType::f16, 1);
  op.bias = tensor(DType::f16, {1});
  EXPECT_EQ(planner->plan(op).algorithm, "a bias kernel, then cublasSgemmEx");
}

TEST_F(CudaOps, RoundToTf32OnlyWhenAsked) {
  for (const char* fault : {"", "no-heuristic"}) {
    start("A100", fault);
    EXPECT_EQ(product_of(one_by_one(DType::f32, 1 + 0x1p-12)), 1 + 0x1p-12);
    EXPECT_EQ(product_of(one_by_one(DType::f32, 1 + 0x1p-12, Math::tf32)), 1);
    EXPECT_EQ(product_of(one_by_one(DType::f32, 1 + 0x3p-12, Math::tf32)), 1 + 0x1p-10);
  }
}

TEST_F(CudaOps, SayWhetherTheyUseTensorCores) {
  start("H100");
  EXPECT_FALSE(planner->plan(one_by_one(DType::f32, 1)).tensor_cores);
  EXPECT_TRUE(planner->plan(one_by_one(DType::f32, 1, Math::tf32)).tensor_cores);
  EXPECT_TRUE(planner->plan(one_by_one(DType::bf16, 1)).tensor_cores);
}

TEST_F(CudaOps, Bf16ProductIsUnsupportedOnT4) {
  start("T4");
  EXPECT_THROW(product_of(one_by_one(DType::bf16, 1)), Unsupported);
}

TEST_F(CudaOps, AWrongProductIsCaught) {
  start("A100", "wrong-gemm=fp16");
  expect_reference({Precision::bf16}, " gemm NN");
  int caught = 0;
  for (const OpCase& test : op_cases(Precision::fp16, Depth::quick)) {
    if (!test.name.starts_with("fp16 gemm ")) continue;
    EXPECT_TRUE(contains(check_case(*backend, test).value_or("it passed"), "expected"));
    ++caught;
  }
  EXPECT_GT(caught, 0);
}

}  // namespace
}  // namespace ampbench::simulated
