// What the checks expect is kept for the process, and must still catch a wrong plan the second time.
#include "harness/backend/check/plan_check.h"

#include <gtest/gtest.h>

#include "harness/backend/loader/open.h"
#include "harness/backend/transfer.h"

namespace ampbench {
namespace {

class KeptChecks : public testing::Test {
 protected:
  Tensor placed(DType type, const Shape& shape, Layout layout = Layout::contiguous) {
    Tensor tensor = Tensor::make(type, shape, layout);
    tensor.storage->address = buffers_.emplace_back(cpu_.backend->allocate(tensor.bytes())).get();
    return tensor;
  }

  // Whether the check of `claimed` passes, where `done` is what really runs.
  bool passes(const Op& claimed, const Op& done) {
    const auto planner = cpu_.backend->make_planner();
    const Plan plan = planner->plan(done);
    const Buffer workspace = cpu_.backend->allocate(plan.workspace_bytes);
    return !check_plan(*cpu_.backend, claimed, plan, workspace.get());
  }

  void expect_told_apart(const Op& one, const Op& other) {
    EXPECT_TRUE(passes(one, one)) << signature(one);
    EXPECT_TRUE(passes(other, other)) << signature(other);
    EXPECT_FALSE(passes(one, other)) << signature(one);
  }

 private:
  OpenDevice cpu_ = open_device("cpu");
  std::vector<Buffer> buffers_;
};

TEST_F(KeptChecks, ServeEachLayoutAndType) {
  for (const DType type : {DType::bf16, DType::f32, DType::f16}) {
    for (const Layout layout : {Layout::contiguous, Layout::channels_last}) {
      const Convolution right{Direction::backward_weights,
                              placed(type, {2, 4, 6, 6}, layout),
                              placed(type, {4, 4, 3, 3}, layout),
                              placed(type, {2, 4, 6, 6}, layout),
                              {{3, 3}, {1, 1}, {1, 1}}};
      Convolution dilated = right;
      dilated.window = {{3, 3}, {1, 1}, {2, 2}, {2, 2}};
      expect_told_apart(right, dilated);
    }
  }
}

TEST_F(KeptChecks, KnowWhatASignatureLeavesOut) {
  const auto square = [&] { return placed(DType::f32, {8, 8}); };
  const Gemm product{square(), square(), square()};
  Gemm doubled = product;
  doubled.alpha = 2;
  expect_told_apart(product, doubled);

  const auto image = [&] { return placed(DType::f32, {2, 3, 4, 4}); };
  const auto channels = [&] { return placed(DType::f32, {3}); };
  const BatchNorm norm{image(), channels(), channels(), channels(), channels(), image(), {}, 1e-5, 0.1};
  BatchNorm blunt = norm;
  blunt.eps = 1;
  expect_told_apart(norm, blunt);
}

}  // namespace
}  // namespace ampbench
