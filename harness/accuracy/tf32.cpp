#include "harness/accuracy/tf32.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "harness/backend/wrapped_cpu.h"

namespace ampbench::accuracy {
namespace {

// Each operand that tensor cores read, and how many of its leading elements.
using Rounded = std::vector<std::pair<Tensor*, Index>>;

Rounded whole(Math math, std::initializer_list<Tensor*> tensors) {
  Rounded operands;
  for (Tensor* tensor : tensors) {
    if (math == Math::tf32 && tensor->type == DType::f32) operands.emplace_back(tensor, tensor->elements());
  }
  return operands;
}

Rounded tf32_operands(Op& op) {
  if (auto* gemm = std::get_if<Gemm>(&op)) return whole(gemm->math, {&gemm->a, &gemm->b});
  if (auto* conv = std::get_if<Convolution>(&op)) {
    return whole(conv->math, {conv->direction == Direction::backward_data ? &conv->y : &conv->x,
                              conv->direction == Direction::backward_weights ? &conv->y : &conv->w});
  }
  auto* backward = std::get_if<RnnBackward>(&op);
  Rnn* rnn = backward != nullptr ? &backward->forward : std::get_if<Rnn>(&op);
  if (rnn == nullptr) return {};
  Rounded operands = whole(rnn->math, {&rnn->x, &rnn->weights});
  if (!operands.empty()) operands.back().second = rnn->offsets(0).input_bias;
  return operands;
}

class Tf32Planner final : public Planner {
 public:
  explicit Tf32Planner(Backend& cpu) : cpu_(cpu), inner_(cpu.make_planner()) {}

  Plan plan(const Op& op) override {
    Op changed = op;
    std::vector<std::function<void()>> roundings;
    for (const auto& [operand, count] : tf32_operands(changed)) {
      const Tensor source = std::exchange(*operand, operand->like());
      operand->storage->address = copy_for(roundings.size(), source.bytes());
      roundings.emplace_back([source, copy = *operand, rounded = count] {
        const float* from = source.data<float>();
        std::transform(from, from + rounded, copy.data<float>(), round_to_tf32);
        std::copy(from + rounded, from + source.elements(), copy.data<float>() + rounded);
      });
    }
    Plan plan = inner_->plan(changed);
    if (roundings.empty()) return plan;
    plan.run = [roundings, run = std::move(plan.run)](std::byte* workspace) {
      for (const auto& rounding : roundings) rounding();
      run(workspace);
    };
    return plan;
  }

  std::size_t reserve_bytes(const Op& op) override { return inner_->reserve_bytes(op); }

 private:
  // Operations run one at a time, so they can share.
  std::byte* copy_for(std::size_t operand, std::size_t bytes) {
    Buffer& buffer = copies_[{operand, bytes}];
    if (!buffer) buffer = cpu_.allocate(bytes);
    return buffer.get();
  }

  Backend& cpu_;
  std::unique_ptr<Planner> inner_;
  std::map<std::pair<std::size_t, std::size_t>, Buffer> copies_;
};

class Tf32Backend final : public WrappedCpu {
 public:
  using WrappedCpu::WrappedCpu;

  [[nodiscard]] Support supports(Precision precision) const override {
    return cudnn_math(precision) == Math::tf32 ? Support{.native = false} : cpu().supports(precision);
  }
  std::unique_ptr<Planner> make_planner() override { return std::make_unique<Tf32Planner>(cpu()); }
};

}  // namespace

float round_to_tf32(float value) {
  if (std::isnan(value)) return value;  // Rounding its bits could make it infinite.
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}

std::unique_ptr<Backend> with_emulated_tf32(std::unique_ptr<Backend> cpu) {
  return std::make_unique<Tf32Backend>(std::move(cpu));
}

}  // namespace ampbench::accuracy
