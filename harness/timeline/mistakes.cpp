#include "harness/timeline/mistakes.h"

#include <array>

#include "harness/timeline/inputs.h"

namespace ampbench::timeline {
namespace {

bool is_wrapped(const HostNode& node) { return node.parent != nullptr && node.parent->in_optimizer; }

class MistakeFinder {
 public:
  MistakeFinder(const Focus& focus, Loop& loop) : focus_(focus), loop_(loop), counts_(loop.counts) {}

  void find() {
    for (const HostNode& node : focus_.host) {
      if (!node.in_compile) visit(node);
    }
    // A mistake in a loop is made on every turn. Something seen on a few is something else.
    if (2 * cleared_ > steps_) counts_.clears_before_step = cleared_;
    // Of several optimizers, one may clear its own gradients and leave the other's.
    counts_.discarded_passes = static_cast<int>(
        std::ranges::count_if(unused_passes_, [&](int clearings) { return clearings >= optimizers_; }));
    if (counts_.optimizer_steps == 0 || counts_.discarded_passes < 2) counts_.discarded_passes = 0;
    if (counts_.unscales + counts_.scaler_updates > 0 || 2 * counts_.steps_on_scaled_gradients <= steps_)
      counts_.steps_on_scaled_gradients = 0;
  }

 private:
  // What has become of the gradients of the last backward pass.
  struct Gradients {
    int parameters = 0, zeroed = 0, clearings = 0, optimizers = 0;
    bool scaled = false, applied = false, read = false, rescaled = false, next_forward = false;
    bool zeroed_at_once = false, clipping = false, next_batch = false;
  };

  void visit(const HostNode& node) {
    if (node.role() == Role::autograd) {
      if (!in_backward_) begin_backward();
      if (focus_.name(node) == "torch::autograd::AccumulateGrad") ++gradients_->parameters;
      return;
    }
    if (node.in_autograd || loop_.backward.holds(node.event->start)) return;
    if (node.role() == Role::launch && node.outermost == nullptr && gradients_) gradients_->rescaled = true;
    if (node.is_call() || (node.outermost != nullptr && node.outermost != &node)) return;
    if (node.outermost == nullptr && node.role() != Role::optimizer_step && node.role() != Role::zero_grad &&
        node.role() != Role::loader)
      return;
    in_backward_ = false;
    if (node.outermost != nullptr) {
      std::shift_right(recent_.begin(), recent_.end(), 1);
      recent_[0] = &node;
    }
    if (gradients_ && node.role() == Role::optimizer_step && !is_wrapped(node))
      optimizers_ = std::max(optimizers_, ++gradients_->optimizers);
    if (gradients_ && !gradients_->applied) follow(node, *gradients_);
  }

  [[nodiscard]] bool recent_is(std::size_t back, std::string_view name) const {
    return recent_.at(back) != nullptr && focus_.name(*recent_.at(back)) == name;
  }

  // scaler.scale(loss).backward() is to, mul and ones_like. A new scaler first makes its scale and its
  // counter.
  void begin_backward() {
    in_backward_ = true;
    ++counts_.backward_passes;
    if (const auto& last = gradients_; last && last->parameters > 0 && last->clearings > 0 &&
                                       !last->applied && !last->read &&
                                       (last->next_batch || !loop_.has_loader))
      unused_passes_.push_back(last->clearings);
    const bool multiplied = recent_is(0, "aten::ones_like") && recent_is(1, "aten::mul");
    const std::string types = multiplied ? focus_.timeline.texts[recent_[1]->event->types] : "";
    const bool scaled =
        multiplied && recent_is(2, "aten::to") && (types.empty() || types.ends_with(",\"float\"]"));
    // A pass that the trace does not show the start of may have been scaled too.
    counts_.multiplied_losses += multiplied || !recent_is(0, "aten::ones_like") ? 1 : 0;
    counts_.scaled_losses += scaled ? 1 : 0;
    counts_.scalers_made += scaled && recent_is(3, "aten::full") && recent_is(4, "aten::full") ? 1 : 0;
    gradients_ = {.scaled = scaled};
    recent_ = {};
  }

  void follow(const HostNode& node, Gradients& gradients) {
    const Role role = node.role();
    const std::string& name = focus_.name(node);
    if (role == Role::optimizer_step) return judge_step(node, gradients);
    if (role == Role::update_scale) gradients.applied = true;  // The scaler skipped the step.
    if (role == Role::loader) gradients.next_batch = true;
    if (role == Role::zero_grad) ++gradients.clearings;
    if (role == Role::matmul || name == "aten::linear" || name == "aten::conv2d")
      gradients.next_forward = true;
    if (gradients.next_forward || node.outermost == nullptr) return;
    if (role == Role::zero) {
      gradients.zeroed_at_once = gradients.zeroed_at_once || name == "aten::_foreach_zero_";
      const std::vector<Shape> shapes = numbers_by_input(focus_.timeline.texts[node.event->shapes]);
      if (shapes.empty() || (!shapes[0].empty() && shapes[0] != Shape{1})) ++gradients.zeroed;
      return;
    }
    if (role == Role::clamp) gradients.clipping = true;
    const bool in_place = name.ends_with('_');
    gradients.rescaled = gradients.rescaled || (in_place && !gradients.clipping);
    if (gradients.clearings == 0)
      gradients.read = gradients.read || in_place || role == Role::norm ||
                       holds_any(name, {"sign", "clone", "cat", "pow"});
  }

  void judge_step(const HostNode& step, Gradients& gradients) {
    gradients.applied = true;
    if (gradients.next_forward) return;
    ++steps_;
    if (gradients.scaled && !gradients.rescaled) ++counts_.steps_on_scaled_gradients;
    // Gradients that were set to None leave no event, but then the optimizer has nothing to do.
    const bool did_work = std::ranges::any_of(focus_.nodes_in(step.time()), [](const HostNode& node) {
      return node.is_call() || node.facts->is_operation;
    });
    const bool recorded_whole = focus_.has_operations && step.time().length() > 0 &&
                                focus_.host.back().event->start >= step.event->end;
    const bool idle = !did_work && recorded_whole && is_plain_optimizer(optimizer_name(focus_.name(step)));
    // A few zero_ calls may be a meter's, or a frozen layer's. Clearing visits most of the parameters.
    const bool zeroed =
        gradients.zeroed_at_once || (gradients.zeroed > 1 && 2 * gradients.zeroed > gradients.parameters);
    if (idle || zeroed) ++cleared_;
  }

  const Focus& focus_;
  const Loop& loop_;
  LoopCounts& counts_;
  std::optional<Gradients> gradients_;
  std::array<const HostNode*, 5> recent_{};  // The last operations, latest first.
  bool in_backward_ = false;
  int steps_ = 0, cleared_ = 0;
  int optimizers_ = 1;              // The most that step after one backward pass.
  std::vector<int> unused_passes_;  // For each that no step followed, the calls of zero_grad after it.
};

}  // namespace

void count_mistakes(const Focus& focus, Loop& loop) { MistakeFinder(focus, loop).find(); }

std::string optimizer_name(std::string_view range) {
  range.remove_prefix(range.find('#') + 1);
  return std::string(range.substr(0, range.rfind('.')));
}

bool is_plain_optimizer(std::string_view name) {
  constexpr std::array kNames{"SGD",   "Adam",    "AdamW",   "Adamax",  "NAdam",
                              "RAdam", "RMSprop", "Adagrad", "Adadelta"};
  return std::ranges::count(kNames, name) > 0;
}

}  // namespace ampbench::timeline
