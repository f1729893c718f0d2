// The real cuDNN plans the full-size workloads.
#include <fmt/format.h>

#include "harness/backend/cuda/cudnn/convolution_engines.h"
#include "harness/core/error.h"
#include "harness/training/model.h"
#include "tests/simulated_gpu/checks/fixture.h"
#include "tests/simulated_gpu/cudnn/handle.h"

namespace ampbench::simulated {
namespace {

Model full_size(const WorkloadSource& source, const StepSettings& settings) {
  return build_model({read_workload(source, {})}, settings);
}

// In all three directions, though a first layer needs no gradient of its input.
std::map<std::string, Convolution> distinct_convolutions(Precision precision) {
  std::map<std::string, Convolution> found;
  for (const WorkloadSource& source : builtin_workloads()) {
    for (const Layout layout : {Layout::contiguous, Layout::channels_last}) {
      const Model model = full_size(source, {.precision = precision, .layout = layout});
      for (const Op* op : model.ops()) {
        if (!std::holds_alternative<Convolution>(*op)) continue;
        Convolution convolution = std::get<Convolution>(*op);
        for (const Direction direction :
             {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
          convolution.direction = direction;
          found.emplace(signature(convolution), convolution);
        }
      }
    }
  }
  return found;
}

class FullSize : public OnBackend, public testing::WithParamInterface<const char*> {};

TEST_P(FullSize, EveryConvolutionGetsAPlanFromTheCardsDescription) {
  start(GetParam());
  const cuda::CudnnTarget target{nullptr, description_of(card()), card().capability};
  const bool ampere = card().capability >= 80;
  for (const Precision precision : {Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16}) {
    if (precision == Precision::bf16 && !ampere) {
      EXPECT_TRUE(contains(backend->supports(precision).refusal, "BF16 needs compute capability 8.0"));
      continue;
    }
    const auto convolutions = distinct_convolutions(precision);
    int planned = 0;
    int on_tensor_cores = 0;
    for (const auto& [name, op] : convolutions) {
      try {
        const auto engines = cuda::ConvolutionEngines(target, op, {.may_compile = false}).first(1);
        on_tensor_cores += engines.at(0).tensor_cores ? 1 : 0;
        ++planned;
      } catch (const Unsupported& refusal) {
        ADD_FAILURE() << name << ": " << refusal.what();
      }
    }
    fmt::print("{} {}: {} of {} planned, {} on tensor cores\n", card().id, name_of(precision), planned,
               convolutions.size(), on_tensor_cores);
    EXPECT_GT(convolutions.size(), 300);
    const bool may_use_them = precision == Precision::fp16 || (ampere && precision != Precision::fp32);
    EXPECT_EQ(on_tensor_cores > 0, may_use_them) << name_of(precision);
  }
}

TEST_P(FullSize, NoCandidateForStrictFp32UsesTensorCores) {
  start(GetParam());
  const cuda::CudnnTarget target{nullptr, description_of(card()), card().capability};
  const Tensor x = Tensor::make(DType::f32, {64, 64, 56, 56}, Layout::channels_last);
  const Tensor w = Tensor::make(DType::f32, {64, 64, 3, 3}, Layout::channels_last);
  const Convolution op{Direction::forward, x, w, x, {{3, 3}, {1, 1}, {1, 1}}};
  const auto engines = cuda::ConvolutionEngines(target, op, {.may_compile = false}).first(8);
  EXPECT_GT(engines.size(), 1);
  for (const cuda::Engine& engine : engines) EXPECT_FALSE(engine.tensor_cores) << engine.name;
}

TEST_F(OnBackend, ACompiledEngineIsPassedOverOnlyWhereTheRulesSaySo) {
  if (!kHasFrontend) GTEST_SKIP() << "built without the driver's double";
  start("H100");
  const cuda::CudnnTarget target{nullptr, description_of(card()), card().capability};
  const Tensor x = Tensor::make(DType::f16, {64, 32, 112, 112}, Layout::channels_last);
  const Tensor w = Tensor::make(DType::f16, {32, 1, 3, 3}, Layout::channels_last);
  const Convolution depthwise{Direction::backward_data, x, w, x, {{3, 3}, {1, 1}, {1, 1}}, 32};
  cuda::ConvolutionEngines sparing(target, depthwise, {.may_compile = false});
  const auto engines = sparing.first(10);
  EXPECT_TRUE(engines[0].stands_in);
  EXPECT_EQ(std::ranges::count(engines, true, &cuda::Engine::compiled), 0);
  EXPECT_EQ(sparing.compilation().ms, 0);

  const cuda::EngineChoice shared;
  cuda::ConvolutionEngines first(target, depthwise, shared);
  cuda::ConvolutionEngines twin(target, depthwise, shared);
  EXPECT_TRUE(first.first(1)[0].compiled && twin.first(1)[0].compiled);
  EXPECT_GT(first.compilation().waited_ms, 0);
  EXPECT_EQ(twin.compilation().waited_ms, 0);
  EXPECT_EQ(twin.compilation().ms, first.compilation().ms);
}

TEST_P(FullSize, FusedAttentionGetsPlansOrItsReason) {
  if (!kHasFrontend) GTEST_SKIP() << "built without cudnn-frontend";
  start(GetParam());
  for (const Precision precision : {Precision::fp16, Precision::bf16}) {
    const Model model =
        full_size(find_workload("gpt2"), {.precision = precision, .attention = Attention::fused});
    ASSERT_TRUE(model.uses<FusedAttention>() && model.uses<FusedAttentionBackward>());
    for (const Op* op : model.ops()) {
      if (!std::holds_alternative<FusedAttention>(*op) &&
          !std::holds_alternative<FusedAttentionBackward>(*op))
        continue;
      if (card().capability >= 80) {
        EXPECT_TRUE(planner->plan(*op).tensor_cores);
      } else {
        EXPECT_TRUE(contains(message_of<Unsupported>([&] { planner->plan(*op); }), "compute capability 8.0"));
      }
    }
  }
}

// R3D-18's stem and a 3x3x3, Whisper's second convolution, and the doublings of a 2-D and a 3-D decoder.
TEST_P(FullSize, ConvolutionsOfOtherDimensionsAndTransposedOnesGetPlans) {
  start(GetParam());
  const cuda::CudnnTarget target{nullptr, description_of(card()), card().capability};
  const std::vector<std::tuple<Shape, Index, ConvolutionForm>> layers{
      {{8, 3, 16, 112, 112}, 64, {{{3, 7, 7}, {1, 2, 2}, {1, 3, 3}}}},
      {{8, 64, 16, 56, 56}, 64, {{{3, 3, 3}, {1, 1, 1}, {1, 1, 1}}}},
      {{16, 384, 3000}, 384, {{{3}, {2}, {1}}}},
      {{16, 256, 28, 28},
       128,
       {.window = {{3, 3}, {2, 2}, {1, 1}}, .transposed = true, .output_padding = {1, 1}}},
      {{2, 128, 16, 16, 16}, 64, {.window = {{2, 2, 2}, {2, 2, 2}}, .transposed = true}}};
  for (const auto& [input, channels, form] : layers) {
    for (const Layout layout : {Layout::contiguous, Layout::channels_last}) {
      for (const DType type : {DType::f32, card().capability >= 80 ? DType::bf16 : DType::f16}) {
        for (const Direction direction :
             {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
          const Convolution op =
              form.op(direction, Tensor::make(type, input, layout),
                      Tensor::make(type, form.weight_shape(input[1], channels), layout),
                      Tensor::make(type, form.output_shape(input, channels), layout), Math::strict);
          EXPECT_NO_THROW(cuda::ConvolutionEngines(target, op, {.may_compile = false}).first(1))
              << signature(op);
        }
      }
    }
  }
}

class FusingCard : public FullSize {};

// llama's, vit's, and Whisper's cross-attention.
TEST_P(FusingCard, PlansEachFormOfAttention) {
  if (!kHasFrontend) GTEST_SKIP() << "built without cudnn-frontend";
  start(GetParam());
  const auto sequence = [](Index steps, Index heads) {
    return Tensor::make(DType::bf16, {8, steps, heads * 64});
  };
  for (const FusedAttention& op :
       {FusedAttention{
            {.heads = 9, .kv_heads = 3}, sequence(1024, 15), {}, sequence(1024, 9), make_reserve()},
        FusedAttention{
            {.heads = 12, .causal = false}, sequence(197, 36), {}, sequence(197, 12), make_reserve()},
        FusedAttention{{.heads = 6, .causal = false},
                       sequence(32, 6),
                       sequence(1500, 12),
                       sequence(32, 6),
                       make_reserve()}}) {
    EXPECT_TRUE(planner->plan(op).tensor_cores);
    EXPECT_TRUE(planner->plan(FusedAttentionBackward{op, op.y, op.x, op.memory}).tensor_cores);
  }
}

INSTANTIATE_TEST_SUITE_P(Cards, FusingCard, testing::Values("H100", "A100"),
                         [](const auto& test) { return test.param; });
INSTANTIATE_TEST_SUITE_P(Cards, FullSize, testing::Values("H100", "A100", "T4"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace ampbench::simulated
