#include <gtest/gtest.h>

#include "tools/ampbench/doctor/checks.h"

namespace ampbench {
namespace {

// The fixes for the problems of a sound A100 machine, once `change` has had its way.
std::string fixes_after(const std::function<void(NvidiaSurvey&)>& change) {
  NvidiaSurvey survey{.driver_present = true,
                      .driver_cuda = 13000,
                      .cards = {{"A100", 80}},
                      .module_major = 13,
                      .built_with_cudnn = true,
                      .cudnn = {91900, 13000}};
  change(survey);
  std::string fixes;
  for (const Check& check : judge_nvidia(survey))
    fixes += check.severity == Severity::problem ? check.subject + ": " + check.fix : "";
  return fixes;
}

TEST(Doctor, FindsNoProblemOnASoundMachineOrALaptop) {
  EXPECT_EQ(fixes_after([](NvidiaSurvey&) {}), "");
  EXPECT_EQ(fixes_after([](NvidiaSurvey& s) { s = {}; }), "");
  EXPECT_EQ(fixes_after([](NvidiaSurvey& s) { s = {.module_major = 13, .missing = {"libcudart.so.13"}}; }),
            "");
}

TEST(Doctor, NamesTheCommandThatMendsEachMismatch) {
  const auto expect_fix = [](const std::string& start, const std::function<void(NvidiaSurvey&)>& change) {
    EXPECT_EQ(fixes_after(change).substr(0, start.size()), start);
  };
  const std::string rebuild = "in the source tree, run: tools/quickstart --fetch-cuda";
  expect_fix("driver: start the container with --gpus all", [](NvidiaSurvey& s) { s.driver_cuda = 0; });
  expect_fix("driver: run nvidia-smi", [](NvidiaSurvey& s) { s.cards = {}; });
  expect_fix("CUDA module: " + rebuild, [](NvidiaSurvey& s) { s.driver_cuda = 12040; });
  expect_fix("CUDA module: " + rebuild, [](NvidiaSurvey& s) { s.module_major = 0; });
  expect_fix("cuda:0: " + rebuild, [](NvidiaSurvey& s) { s.cards = {{"V100", 70}}; });
  expect_fix("cuda:0: install CUDA 11.8", [](NvidiaSurvey& s) { s.cards = {{"K80", 37}}; });
  expect_fix("cuda:0: pip install --no-deps --target cudnn 'nvidia-cudnn-cu12>=9,<9.11'",
             [](NvidiaSurvey& s) {
               s.cards = {{"V100", 70}};
               s.module_major = 12;
             });
  expect_fix("libraries: pip install 'nvidia-cuda-runtime==13.*'",
             [](NvidiaSurvey& s) { s.missing = {"libcudart.so.13"}; });
  expect_fix("cuda:0: pip install --no-deps --target cudnn 'nvidia-cudnn-cu13==9.*'", [](NvidiaSurvey& s) {
    s.cards = {{"B200", 100}};
    s.cudnn.version = 90501;
  });
  expect_fix("cudnn: pip install --no-deps --target cudnn 'nvidia-cudnn-cu12==9.*'", [](NvidiaSurvey& s) {
    s.module_major = 12;
    s.driver_cuda = 12040;
  });
}

}  // namespace
}  // namespace ampbench
