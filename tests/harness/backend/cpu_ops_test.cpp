#include <gtest/gtest.h>

#include "harness/backend/check/op_case.h"
#include "harness/backend/loader/open.h"

namespace ampbench {
namespace {

TEST(CpuOps, MatchTheReference) {
  const auto cpu = open_device("cpu").backend;
  for (const Precision precision : {Precision::fp32, Precision::fp16, Precision::bf16, Precision::fp8}) {
    for (const OpCase& test : op_cases(precision, Depth::full)) {
      if (std::holds_alternative<FusedAttention>(test.ops.at(0))) continue;  // It is cuDNN's alone.
      EXPECT_EQ(check_case(*cpu, test), std::nullopt) << test.name;
    }
  }
}

}  // namespace
}  // namespace ampbench
