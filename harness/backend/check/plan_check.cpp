#include "harness/backend/check/plan_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>

#include "harness/backend/check/slice_check.h"
#include "harness/backend/reference/reference.h"

namespace ampbench {
namespace {

constexpr unsigned kSampledElements = 24;

unsigned input_key(std::size_t input) { return scramble(static_cast<unsigned>(input) + 101); }

reference::Source filled_values(const Tensor& tensor, std::size_t input) {
  return [type = tensor.type, key = input_key(input)](Index i) {
    // Exactly random_uniform(-1, 1), without its call to fmaf.
    return rounded_to(type, 2 * random_unit(key, static_cast<unsigned>(i)) - 1);
  };
}

// As a share of the sum's size plus its terms' 2-norm. Strict FP32's is tight enough to catch TF32.
double sum_tolerance(const Gemm& op, Index terms, const Plan& /*plan*/) {
  const double accumulation = 2e-5 + 6 * std::sqrt(static_cast<double>(terms)) * unit_roundoff(DType::f32);
  return accumulation + 8 * unit_roundoff(op.math == Math::tf32 ? DType::f16 : op.c.type);
}

// FP8 tensor cores keep about 14 bits of a sum, whatever the result's type.
double sum_tolerance(const ScaledGemm& /*op*/, Index /*terms*/, const Plan& /*plan*/) {
  return 8 * unit_roundoff(DType::bf16);
}

// Even a plain engine may be an FFT, or add partial sums in the output's type.
double sum_tolerance(const Convolution& op, Index /*terms*/, const Plan& plan) {
  const bool strict_fp32 = op.x.type == DType::f32 && op.math == Math::strict;
  return (strict_fp32 ? 1e-3 : 2e-2 + 8 * unit_roundoff(op.x.type)) +
         (plan.winograd ? winograd_tolerance(strict_fp32) : 0);
}

// All that a product's result depends on. Layout, engine and TF32 are not among it.
std::string sums_key(Gemm op) {
  op.math = Math::strict;
  return fmt::format("{} {} {}", signature(op), name_of(op.c.type), op.alpha);
}

std::string sums_key(const ScaledGemm& op) { return signature(op); }

std::string sums_key(Convolution op) {
  op.math = Math::strict;
  op.x.layout = Layout::contiguous;
  return signature(op);
}

struct SampledSum {
  Index index;
  reference::Sum sum;
};

// Kept for the process: one element of a weight gradient sums a whole batch, and every case has the same
// ones.
template <reference::Product T>
const std::vector<SampledSum>& sampled_sums(const T& op) {
  static std::map<std::string, std::vector<SampledSum>> known;
  std::vector<SampledSum>& sums = known[sums_key(op)];
  if (!sums.empty()) return sums;
  const Operands operands = operands_of(op);
  std::vector<reference::Source> inputs;
  for (const Tensor& input : operands.inputs) inputs.push_back(filled_values(input, inputs.size()));
  const Index count = operands.outputs[0].elements();
  std::vector<SampledSum> found(kSampledElements);
  const auto sum_every_other = [&](unsigned first) {
    for (unsigned sample = first; sample < kSampledElements; sample += 2) {
      // The two ends first: that is where a wrong tail or leading dimension shows.
      const Index index = sample < 2 ? sample * (count - 1) : random_bits(1, sample) % count;
      found[sample] = {index, reference::element(op, inputs, index)};
    }
  };
  // Only two threads, since the workers of other GPUs may be timing steps on the same processor.
  std::future<void> odd_samples = std::async(sum_every_other, 1U);
  sum_every_other(0);
  odd_samples.get();
  sums = std::move(found);
  return sums;
}

template <reference::Product T>
std::optional<std::string> check_typed(Backend& backend, const T& op, const Plan& plan,
                                       std::byte* workspace) {
  fill_inputs(backend, op);
  plan.run(workspace);
  const Tensor output = operands_of(op).outputs[0];
  for (const auto& [index, expected] : sampled_sums(op)) {
    const double got = download_element(backend, output, index);
    const double size = std::abs(expected.value) + std::max(std::sqrt(expected.squares), 1.0);
    if (!(std::abs(got - expected.value) <= sum_tolerance(op, expected.terms, plan) * size)) {
      return fmt::format("element {} is {:.7g}, expected {:.7g}", index, got, expected.value);
    }
  }
  return std::nullopt;
}

template <class T>
std::optional<std::string> check_typed(Backend& backend, const T& op, const Plan& plan,
                                       std::byte* workspace) {
  return check_slice(backend, op, [&] { plan.run(workspace); });
}

}  // namespace

void fill_inputs(Backend& backend, const Op& op) {
  const Tensors inputs = operands_of(op).inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    run_once(backend, Uniform{.out = inputs[i], .key = input_key(i), .low = -1, .high = 1});
}

std::size_t first_that_runs(Backend& backend, Planner& planner, const Op& op) {
  for (std::size_t index = 0; std::holds_alternative<Convolution>(op); ++index) {
    const Plan plan = planner.candidates(op, index + 1).back();
    backend.require_room(planner.rules, plan.workspace_bytes);
    try {
      const Buffer workspace = backend.allocate(plan.workspace_bytes);
      plan.run(workspace.get());
      backend.synchronize();
      return index;
    } catch (const DeviceLost&) {
      throw;
    } catch (const Error&) {
      if (planner.candidates(op, index + 2).size() < index + 2) throw;
    }
  }
  return 0;
}

Plan runnable_plan(Backend& backend, Planner& planner, const Op& op) {
  const std::size_t index = first_that_runs(backend, planner, op);
  return index == 0 ? planner.plan(op) : planner.candidates(op, index + 1).back();
}

std::optional<std::string> check_plan(Backend& backend, const Op& op, const Plan& plan,
                                      std::byte* workspace) {
  return std::visit([&](const auto& typed) { return check_typed(backend, typed, plan, workspace); }, op);
}

}  // namespace ampbench
