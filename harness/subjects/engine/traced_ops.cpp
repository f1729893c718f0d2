#include "harness/subjects/engine/traced_ops.h"

#include <algorithm>
#include <set>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/subjects/engine/traced_shapes.h"
#include "harness/timeline/kernel_names.h"
#include "harness/training/network/model_state.h"

namespace ampbench {
namespace {

// Adds up the trace's matmul, convolution and attention time, by whether it is replayed.
class CoverageTally {
 public:
  void add(const timeline::Operation& operation, bool replayed) {
    // Such as a library's own attention, or the softmax between the math backend's matmuls.
    const bool counts = operation.role == timeline::Role::matmul ||
                        timeline::holds_any(operation.name, {"attention", "attn"});
    if (!counts) return;
    const double ms = std::max(operation.ms, 0.0);
    double& total = replayed ? replayed_ms_ : left_out_ms_[operation.name];
    total += ms;
    known_kernel_ms_ += std::min(ms, operation.tensor_core_ms + operation.slow_ms);
  }

  // Matmul kernels that no such operation launched have no shapes, as in a CUDA graph.
  void add_other_kernels(const timeline::StepProfile& profile) {
    const double ms = profile.step.matmul_ms - known_kernel_ms_;
    if (ms > 1e-6 * profile.step.matmul_ms) left_out_ms_["matmul kernels of other operations"] = ms;
    if (profile.graph_ms > 0) left_out_ms_["CUDA graphs"] = profile.graph_ms;
  }

  // With no time to weigh by, nothing shows that what was left out is small.
  [[nodiscard]] double coverage() const {
    if (left_out_ms_.empty()) return 1;
    return total_ms() > 0 ? replayed_ms_ / total_ms() : 0;
  }

  [[nodiscard]] std::string left_out() const {
    std::vector<std::pair<std::string, double>> parts(left_out_ms_.begin(), left_out_ms_.end());
    std::ranges::stable_sort(parts, std::greater(), &std::pair<std::string, double>::second);
    std::vector<std::string> texts;
    for (const auto& [name, ms] : parts) {
      if (texts.size() < 8)
        texts.push_back(fmt::format("{} ({:.0f}%)", shortened(name, 80), ms > 0 ? 100 * ms / total_ms() : 0));
    }
    return join(texts, ", ");
  }

 private:
  [[nodiscard]] double total_ms() const {
    double total = replayed_ms_;
    for (const auto& entry : left_out_ms_) total += entry.second;
    return total;
  }

  double replayed_ms_ = 0, known_kernel_ms_ = 0;
  std::map<std::string, double> left_out_ms_;
};

// Not of their order, which follows their times.
std::string digest_of(const std::vector<TracedOp>& ops) {
  std::set<std::string> lines;
  for (const TracedOp& op : ops)
    lines.insert(fmt::format("{:.4g} {} {}", op.count, op.name(), name_of(op.phase)));
  return fmt::format("{:08x}", key_for(join({lines.begin(), lines.end()}, "\n"), 0));
}

}  // namespace

TracedOps traced_ops_of(const timeline::Analysis& analysis) {
  if (!analysis.has_shapes)
    throw InputError("the trace has no shapes; record it with torch.profiler.profile(record_shapes=True)");
  TracedShapes shapes(analysis.operations);
  CoverageTally tally;
  TracedOps traced;
  std::map<std::pair<std::string, Phase>, std::size_t> places;
  for (const timeline::Operation& operation : analysis.operations) {
    std::vector<TracedOp> ops =
        operation.role == timeline::Role::matmul ? shapes.read(operation) : std::vector<TracedOp>();
    tally.add(operation, !ops.empty());
    for (TracedOp& op : ops) {
      op.phase = operation.phase == Phase::backward ? Phase::backward : Phase::forward;
      const double count = std::exchange(op.count, 0) * operation.calls;
      const auto [place, is_new] = places.try_emplace({op.name(), op.phase}, traced.ops.size());
      if (is_new) traced.ops.push_back(op);
      traced.ops[place->second].count += count;
    }
  }
  if (traced.ops.empty())
    throw InputError(
        "the trace has no matmul, convolution or attention that can be replayed from its shapes; record one "
        "that has");
  if (analysis.gpu) tally.add_other_kernels(analysis.profile);
  traced.coverage = tally.coverage();
  traced.digest = digest_of(traced.ops);
  if (const std::string names = tally.left_out(); !names.empty())
    traced.notes.push_back(
        "not replayed, with each one's share of the matmul, convolution and attention time: " + names);
  if (analysis.steps.empty())
    traced.notes.emplace_back("no steps were found in the trace, so the whole of it stands for one step");
  if (shapes.guessed_a_window())
    traced.notes.emplace_back(
        "the trace has no strides or padding, so they are inferred from backward's shapes, or taken as "
        "usual");
  if (std::ranges::any_of(traced.ops, [](const TracedOp& op) { return op.attention.has_value(); })) {
    traced.notes.emplace_back(
        "attention is replayed with no dropout and no mask but the causal one: fused where cuDNN has a "
        "kernel, which "
        "takes 16 bits on Ampere or later, and otherwise unfused, which is slower than PyTorch's own "
        "kernels");
  }
  return traced;
}

std::string traced_model_name(const timeline::Timeline& timeline) {
  constexpr std::string_view kPrefix = "nn.Module: ";
  std::map<std::string_view, timeline::Nanos> times;
  for (const auto* events : {&timeline.frames, &timeline.host}) {
    for (const timeline::HostEvent& event : *events) {
      const std::string_view name = timeline.texts[event.name];
      // A wrapper says nothing of what it holds.
      if (name.starts_with(kPrefix) && !timeline::holds_any(name, {"DataParallel", "OptimizedModule"}))
        times[name.substr(kPrefix.size())] += event.end - event.start;
    }
  }
  if (times.empty()) return "";
  const std::string_view longest =
      std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
  return std::string(longest.substr(0, longest.rfind('_')));  // The profiler numbers the instances: ResNet_0.
}

}  // namespace ampbench
