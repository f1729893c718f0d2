#include "harness/timeline/loop.h"

#include <set>

#include "harness/timeline/mistakes.h"

namespace ampbench::timeline {
namespace {

class LoopReader {
 public:
  explicit LoopReader(const Focus& focus) : focus_(focus) {}

  Loop read() {
    for (const HostNode& node : focus_.host) visit(node);
    end_backward();
    for (const Work& item : focus_.work) mark_upload(item);
    leave_out_closures();
    loop_.phases = PhaseMap(marks_);
    loop_.fetching_data = Coverage(std::move(fetching_));
    loop_.backward = Coverage(std::move(passes_));
    count_mistakes(focus_, loop_);
    return std::move(loop_);
  }

 private:
  // What has happened since the last backward.
  struct Update {
    bool open = false, unscaled = false, stepped = false, clipped_early = false, clamped = false;
    int clamps = 0;
    std::optional<Nanos> norm_start;
    std::optional<std::size_t> clip_mark;
  };

  void mark(Interval time, Phase phase, Sureness sureness) { marks_.push_back({time, phase, sureness}); }

  void visit(const HostNode& node) {
    const Role role = node.role();
    if (node.is_call() || node.in_compile) return;
    if (role == Role::autograd) backward_thread_ = node.event->thread;
    // In old files, the engine's own sums of gradients lie between its nodes.
    const bool by_engine = backward_ && node.event->thread == backward_thread_ &&
                           backward_thread_ != loop_thread_.value_or(backward_thread_);
    if (role == Role::autograd || by_engine) return extend_backward(node.time());
    if (node.in_autograd) return;
    if (node.facts->label) mark(node.time(), *node.facts->label, Sureness::label);
    if (node.facts->label == Phase::optimizer || role == Role::optimizer_step)
      optimizer_ranges_.push_back(&node);
    if (role == Role::loader ||
        (node.facts->label == Phase::input && focus_.timeline.origin != Origin::ampbench &&
         focus_.scope.case_name.empty()))
      fetching_.push_back(node.time());
    const bool is_own_work = node.outermost == &node || role == Role::loader ||
                             role == Role::optimizer_step || role == Role::zero_grad;
    if (!is_own_work || (backward_ && node.event->start < backward_->end)) return;
    loop_thread_ = node.event->thread;
    end_backward();
    if (role == Role::loader) {
      mark(node.time(), Phase::input, Sureness::operation);
      loop_.has_loader = true;
    } else if (role == Role::optimizer_step) {
      begin_optimizer_step(node);
    } else if (role == Role::zero_grad) {
      mark(node.time(), Phase::optimizer, Sureness::operation);
    } else {
      visit_operation(node);
    }
  }

  void extend_backward(Interval time) {
    if (!backward_) backward_ = time;
    backward_->end = std::max(backward_->end, time.end);
  }

  void end_backward() {
    if (!backward_) return;
    mark(*backward_, Phase::backward, Sureness::backward);
    loop_.backward_ends.push_back(backward_->end);
    passes_.push_back(*backward_);
    backward_.reset();
    update_ = {.open = true};
    // A closure runs backward inside the optimizer's step.
    update_.stepped = optimizer_end_ > loop_.backward_ends.back();
  }

  void begin_optimizer_step(const HostNode& node) {
    if (node.parent != nullptr && node.parent->in_optimizer) return;  // A wrapper's inner optimizer.
    mark(node.time(), Phase::optimizer, Sureness::optimizer);
    if (first_optimizer_ == 0) first_optimizer_ = node.event->name;
    if (!update_.stepped || (!update_.open && node.event->name == first_optimizer_))
      loop_.optimizer_ends.push_back(node.event->end);
    optimizer_end_ = node.event->end;
    ++loop_.counts.optimizer_steps;
    update_.stepped = true;
  }

  void visit_operation(const HostNode& node) {
    const Role role = node.role();
    const bool before_step = update_.open && !update_.stepped;
    if (role == Role::unscale) {
      mark(node.time(), Phase::scaler, Sureness::operation);
      ++loop_.counts.unscales;
      if (!update_.unscaled && update_.clipped_early) ++loop_.counts.clips_before_unscale;
      update_.unscaled = true;
    } else if (role == Role::update_scale) {
      end_update(node);
    } else if (role == Role::item && !node.in_optimizer) {
      const bool reads_flag = update_.unscaled && !update_.stepped;
      mark(node.time(), reads_flag ? Phase::scaler : Phase::loss_read, Sureness::operation);
    } else if (role == Role::matmul || focus_.name(node) == "aten::linear" ||
               focus_.name(node) == "aten::conv2d") {
      if (!node.in_optimizer) update_.open = false;  // The next forward has begun.
    } else if (before_step) {
      follow_gradients(node);
    }
  }

  void end_update(const HostNode& node) {
    mark(node.time(), Phase::scaler, Sureness::operation);
    loop_.scaler_update_ends.push_back(node.event->end);
    ++loop_.counts.scaler_updates;
    if (update_.unscaled && !update_.stepped) ++loop_.counts.skipped_steps;
    update_ = {};
  }

  // Clipping by norm is a norm, a clamp and a product; a norm alone may only be logged.
  void follow_gradients(const HostNode& node) {
    const Role role = node.role();
    if (role == Role::norm && !update_.norm_start) update_.norm_start = node.event->start;
    if (role == Role::clamp && update_.norm_start) update_.clamped = true;
    if (role != Role::clamp_in_place && (role != Role::multiply || !update_.clamped)) return;
    if (!update_.clip_mark) {
      update_.clip_mark = marks_.size();
      mark({update_.norm_start.value_or(node.event->start), 0}, Phase::clip, Sureness::operation);
    }
    marks_[*update_.clip_mark].time.end = node.event->end;
    // One clamp_ alone may bound a temperature. Clipping by value visits every gradient.
    const bool clips =
        role == Role::multiply || ++update_.clamps > 1 || focus_.name(node).starts_with("aten::_foreach");
    update_.clipped_early = update_.clipped_early || (clips && !update_.unscaled);
  }

  void mark_upload(const Work& item) {
    if (!may_be_a_batch(*item.event) || item.launch == nullptr) return;
    if (item.launch->in_autograd || item.launch->in_optimizer) return;
    const HostNode* operation = item.launch->outermost;
    const bool only_copies =
        operation == nullptr || holds_any(focus_.name(*operation), {"::to", "::copy_", "::_to_copy"});
    if (!only_copies) return;
    fetching_.push_back((operation != nullptr ? operation : item.launch)->time());
    mark(fetching_.back(), Phase::input, Sureness::label);
  }

  // Lightning, for one, runs forward and backward inside the optimizer's step. If such a range holds no
  // backward, the recording stopped before it, and the optimizer had not begun.
  void leave_out_closures() {
    const auto last_backward_in = [&](Interval time) -> std::optional<Nanos> {
      const auto after = std::ranges::lower_bound(loop_.backward_ends, time.end);
      if (after == loop_.backward_ends.begin() || *std::prev(after) < time.start) return std::nullopt;
      return *std::prev(after);
    };
    std::set<TextId> closures;
    std::set<Nanos> unfinished;
    for (const HostNode* range : optimizer_ranges_) {
      if (last_backward_in(range->time())) {
        closures.insert(range->event->name);
      } else if (closures.contains(range->event->name)) {
        unfinished.insert(range->event->start);
      }
    }
    for (PhaseMark& mark : marks_) {
      if (mark.phase != Phase::optimizer) continue;
      mark.time.start = unfinished.contains(mark.time.start)
                            ? mark.time.end
                            : last_backward_in(mark.time).value_or(mark.time.start);
    }
  }

  const Focus& focus_;
  Loop loop_;
  std::vector<PhaseMark> marks_;
  std::vector<Interval> fetching_;
  std::optional<Interval> backward_;
  std::uint32_t backward_thread_ = 0;
  std::optional<std::uint32_t> loop_thread_;
  Update update_;
  std::vector<Interval> passes_;
  std::vector<const HostNode*> optimizer_ranges_;
  Nanos optimizer_end_ = 0;
  TextId first_optimizer_ = 0;
};

}  // namespace

Loop read_loop(const Focus& focus) { return LoopReader(focus).read(); }

}  // namespace ampbench::timeline
