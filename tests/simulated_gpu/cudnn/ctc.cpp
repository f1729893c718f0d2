// Reference, cudnnCTCLoss_v8. The recursions are those of Graves et al. (2006), with blank 0.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/simulated_gpu/cudnn/view.h"
#include "tests/simulated_gpu/doubles/memory.h"

namespace ampbench::simulated {
namespace {

using Doubles = std::vector<double>;
constexpr double kNever = -std::numeric_limits<double>::infinity();

double log_add(double a, double b) {
  if (a == kNever) return b;
  return b == kNever ? a : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// For each step and state, the log-probability of the paths that arrive there, before it emits.
std::vector<Doubles> arrivals(const std::vector<Doubles>& log_p, const std::vector<int>& states) {
  std::vector<Doubles> table(log_p.size(), Doubles(states.size(), kNever));
  std::fill_n(table[0].begin(), std::min<std::size_t>(2, states.size()), 0.0);
  for (std::size_t t = 1; t < log_p.size(); ++t) {
    const auto from = [&](std::size_t s) { return table[t - 1][s] + log_p[t - 1][states[s]]; };
    for (std::size_t s = 0; s < states.size(); ++s) {
      table[t][s] = s > 0 ? log_add(from(s), from(s - 1)) : from(s);
      if (s > 1 && states[s] != states[s - 2]) table[t][s] = log_add(table[t][s], from(s - 2));
    }
  }
  return table;
}

// Turns one sequence's logits into their gradient, and returns its cost.
float sequence_cost(float* values, std::size_t steps, std::size_t classes, const std::vector<int>& states) {
  std::vector<Doubles> log_p;
  for (std::size_t t = 0; t < steps; ++t) {
    Doubles& row = log_p.emplace_back(values + t * classes, values + (t + 1) * classes);
    double total = kNever;
    for (const double logit : row) total = log_add(total, logit);
    for (double& logit : row) logit -= total;
  }
  const auto before = arrivals(log_p, states);
  const auto after = arrivals({log_p.rbegin(), log_p.rend()}, {states.rbegin(), states.rend()});
  const auto through = [&](std::size_t t, std::size_t s) {
    return before[t][s] + log_p[t][states[s]] + after[steps - 1 - t][states.size() - 1 - s];
  };
  double all = kNever;
  for (std::size_t s = 0; s < states.size(); ++s) all = log_add(all, through(0, s));
  if (all == kNever) {
    // cudnn_graph.h, CUDNN_CTC_ZERO_OOB_GRADIENTS: labels that cannot fit in the input.
    std::fill_n(values, steps * classes, 0.0F);
    return 0;
  }
  for (std::size_t t = 0; t < steps; ++t) {
    Doubles gradient(classes);
    for (std::size_t k = 0; k < classes; ++k) gradient[k] = std::exp(log_p[t][k]);
    for (std::size_t s = 0; s < states.size(); ++s) gradient[states[s]] -= std::exp(through(t, s) - all);
    for (std::size_t k = 0; k < classes; ++k) values[t * classes + k] = static_cast<float>(gradient[k]);
  }
  return static_cast<float>(-all);
}

struct CtcCall {
  View logits, gradients, costs;  // Sequence by sequence.
  const int *labels, *label_lengths, *input_lengths;
  int longest;

  void operator()() const {
    const std::int64_t steps = logits.extents[1];
    const std::int64_t classes = logits.extents[2];
    Floats values = logits.read();
    Floats results;
    const int* label = labels;
    for (std::int64_t n = 0; n < logits.extents[0]; ++n) {
      const int length = label_lengths[n];
      require_simulated(input_lengths[n] == steps, "CTC inputs of differing lengths");
      if (!holds_on_device(
              length >= 0 && length <= longest && is_device_range(label, length * sizeof(int)) &&
                  std::all_of(label, label + length, [&](int k) { return k > 0 && k < classes; }),
              "CTC labels that are too many, blank, or outside the alphabet"))
        return;
      std::vector<int> states{0};
      for (int i = 0; i < length; ++i) states.insert(states.end(), {*label++, 0});
      results.push_back(sequence_cost(&values[n * steps * classes], steps, classes, states));
    }
    gradients.write(values);
    costs.write(results);
  }
};

int longest_label(cudnnCTCLossAlgo_t algorithm, cudnnCTCLossDescriptor_t ctc) {
  cudnnDataType_t type{};
  cudnnLossNormalizationMode_t normalization{};
  cudnnCTCGradMode_t out_of_bounds{};
  int longest = 0;
  pass_on(cudnnGetCTCLossDescriptor_v9(ctc, &type, &normalization, &out_of_bounds, &longest));
  require_simulated(
      normalization == CUDNN_LOSS_NORMALIZATION_SOFTMAX && out_of_bounds == CUDNN_CTC_ZERO_OOB_GRADIENTS,
      "this kind of CTC");
  require(longest < (algorithm == CUDNN_CTC_LOSS_ALGO_DETERMINISTIC ? 256 : 2048), CUDNN_STATUS_NOT_SUPPORTED,
          "more labels than this CTC algorithm takes");
  return longest;
}

std::size_t ctc_workspace(cudnnTensorDescriptor_t logits) { return view_of(logits).span() * sizeof(float); }

}  // namespace

extern "C" {

cudnnStatus_t cudnnGetCTCLossWorkspaceSize_v8(cudnnHandle_t handle, cudnnCTCLossAlgo_t algorithm,
                                              cudnnCTCLossDescriptor_t ctc, cudnnTensorDescriptor_t logits,
                                              cudnnTensorDescriptor_t /*gradients*/, size_t* bytes) {
  return cudnn_call([&] {
    require_handle(handle);
    longest_label(algorithm, ctc);
    *bytes = ctc_workspace(logits);
  });
}

cudnnStatus_t cudnnCTCLoss_v8(cudnnHandle_t handle, cudnnCTCLossAlgo_t algorithm,
                              cudnnCTCLossDescriptor_t ctc, cudnnTensorDescriptor_t logits_descriptor,
                              const void* logits_data, const int* labels, const int* label_lengths,
                              const int* input_lengths, void* costs_data,
                              cudnnTensorDescriptor_t gradients_descriptor, void* gradients_data,
                              size_t workspace_bytes, void* workspace) {
  return cudnn_call([&] {
    const View logits = device_view(logits_descriptor, logits_data);
    const View gradients = device_view(gradients_descriptor, gradients_data);
    require_param(logits.extents.size() == 3 && logits.is_laid_out_as(gradients),
                  "CTC's tensors are not both [T, N, A]");
    require(logits.type == CUDA_R_32F, CUDNN_STATUS_NOT_SUPPORTED, "CTC in another type than FP32");
    const View costs{CUDA_R_32F, {logits.extents[1]}, {1}, costs_data};
    costs.require_on_device();
    // cudnn_adv.h: this call takes them in GPU memory.
    const std::size_t bytes = logits.extents[1] * sizeof(int);
    require_param(is_device_range(label_lengths, bytes) && is_device_range(input_lengths, bytes),
                  "CTC's lengths are not in device memory");
    require_space({workspace, workspace_bytes}, ctc_workspace(logits_descriptor));
    enqueue_on(handle, name_of_kernel(CudnnKernel::ctc), {workspace, workspace_bytes},
               CtcCall{logits.permuted({1, 0, 2}), gradients.permuted({1, 0, 2}), costs, labels,
                       label_lengths, input_lengths, longest_label(algorithm, ctc)});
  });
}

}  // extern "C"
}  // namespace ampbench::simulated
