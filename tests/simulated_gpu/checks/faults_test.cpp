#include "harness/core/error.h"
#include "tests/simulated_gpu/checks/fixture.h"

namespace ampbench::simulated {
namespace {

using CudaFaults = OnBackend;

TEST_F(CudaFaults, OutOfMemoryIsRecoverable) {
  start("T4", "memory=4096");
  const Tensor x = tensor(DType::f32, {256}, Values(256, 1));
  EXPECT_EQ(backend->free_bytes(), 3072);
  EXPECT_TRUE(
      contains(message_of<OutOfMemory>([&] { backend->allocate(3073); }), "on the Tesla T4; lower --batch"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  run_once(*backend, Add{x, x, x});
  EXPECT_EQ(download_element(*backend, x), 2);
}

TEST_F(CudaFaults, AStickyErrorIsDeviceLostWhereverItShows) {
  start("A100", "sticky=bf16:2");
  const Tensor x = tensor(DType::bf16, {1, 1}, {1});
  const auto product = planned(Gemm{x, x, tensor(DType::bf16, {1, 1})});
  const auto kernel = planned(Add{x, x, x});
  product();
  backend->synchronize();
  product();
  const std::vector<std::function<void()>> later{[&] { backend->synchronize(); }, product, kernel,
                                                 [&] { backend->allocate(4); }};
  for (const auto& action : later)
    EXPECT_TRUE(contains(message_of<DeviceLost>(action), "cudaErrorIllegalAddress"));
}

// Each that CUDA 13.0's driver_types.h says needs the process "terminated and relaunched".
TEST_F(CudaFaults, EveryErrorThatNeedsANewProcessIsDeviceLost) {
  for (const int code : {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
    power_on(parse_settings("T4", "start-error=" + std::to_string(code), ""));
    EXPECT_THROW(ampbench_cuda_module()->open(0), DeviceLost) << code;
  }
}

TEST_F(CudaFaults, EachFailureToStartNamesItsFix) {
  for (const auto& [fault, advice] : {std::pair{"no-driver", "no NVIDIA driver is loaded"},
                                      {"old-driver", "update the driver to"},
                                      {"start-error=34", "stubs folder"},
                                      {"start-error=100", "CUDA_VISIBLE_DEVICES"},
                                      {"start-error=209", "CMAKE_CUDA_ARCHITECTURES"},
                                      {"start-error=803", "reinstall the driver"}}) {
    power_on(parse_settings("T4", fault, ""));
    EXPECT_TRUE(contains(message_of<Error>([] { ampbench_cuda_module()->device_count(); }), advice));
  }
}

TEST_F(CudaFaults, ACardWithNoKernelsIsToldItsToolkit) {
  for (const auto& [capability, advice] :
       {std::pair{37, "CUDA 11.x toolkit and -DCMAKE_CUDA_ARCHITECTURES=37"},
        {50, "CUDA 12.x"},
        {70, "CUDA 12.x"},
        {75, "that knows it and -DCMAKE_CUDA_ARCHITECTURES=75"}}) {
    Settings settings = parse_settings("K80", "no-kernels", "");
    settings.card.capability = capability;
    power_on(settings);
    EXPECT_TRUE(contains(message_of<Error>([] { ampbench_cuda_module()->open(0); }), advice));
  }
}

TEST(SimulatedSettings, RefuseWhatTheyDoNotKnow) {
  EXPECT_TRUE(contains(message_of<InputError>([] { parse_settings("V100", "", ""); }), "T4, A100, H100"));
  EXPECT_THROW(parse_settings("T4", "", "sideways"), InputError);
  for (const char* fault :
       {"fire", "memory", "memory=lots", "sticky=fp4", "sticky=bf16:0", "start-error=0"}) {
    EXPECT_THROW(parse_settings("T4", fault, ""), InputError) << fault;
  }
}

}  // namespace
}  // namespace ampbench::simulated
