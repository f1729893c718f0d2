#include "harness/timeline/clues.h"

#include <set>

#include "harness/timeline/inputs.h"
#include "harness/timeline/mistakes.h"

namespace ampbench::timeline {
namespace {

void read_name(std::string_view name, Clues& clues) {
  clues.compiled |= holds_any(name, {"Torch-Compiled Region", "CompiledFunction", "(dynamo_timed)",
                                     "triton_poi_", "triton_red_", "triton_per_"});
  clues.cuda_graphs |= name.ends_with("GraphLaunch");
  clues.ddp |= name.starts_with("DistributedDataParallel");
  clues.fsdp |= name.starts_with("FSDP") || name.starts_with("FullyShardedDataParallel");
  clues.has_convolutions |= holds_any(name, {"convolution", "::conv", "fprop", "dgrad", "wgrad", "scudnn",
                                             "nchwToNhwc", "nhwcToNchw", "convolve", "Conv"});
  clues.has_3d_convolutions |= name == "aten::conv3d";
  clues.loader_has_no_workers |= holds_any(name, {"#_SingleProcessDataLoaderIter"});
  // An RNN asks that question on any device.
  clues.ran_on_a_gpu |=
      name != "aten::cudnn_is_acceptable" &&
      holds_any(name, {"aten::cudnn_", "aten::_cudnn_", "aten::miopen_", "aten::_efficient_attention",
                       "aten::_flash_attention", "aten::record_stream", "nccl:"});
}

void read_names(const Focus& focus, Clues& clues) {
  std::vector<bool> seen(focus.timeline.texts.size());
  const auto read_once = [&](TextId name) {
    if (!seen[name]) read_name(focus.timeline.texts[name], clues);
    seen[name] = true;
  };
  for (const HostNode& node : focus.host) read_once(node.event->name);
  for (const Work& item : focus.work) read_once(item.event->name);
}

// The optimizer's arithmetic is in the weights' type. A list of tensors has none recorded, but its kernel
// does.
OptimizerClues optimizer_clues(const Focus& focus, const Loop& loop) {
  OptimizerClues optimizer;
  std::map<Arithmetic, int> votes;
  const auto updates = [&](const HostNode& node) {
    return node.in_optimizer && node.facts->is_operation &&
           loop.phases.at(node.event->start) == Phase::optimizer &&
           holds_any(focus.name(node), {"add_", "addcdiv_", "addcmul_", "lerp_", "::_fused_"});
  };
  for (const HostNode& node : focus.host) {
    if (node.role() == Role::optimizer_step &&
        (optimizer.name.empty() || !is_plain_optimizer(optimizer.name)))
      optimizer.name = optimizer_name(focus.name(node));
    if (!updates(node)) continue;
    optimizer.fused |= focus.name(node).starts_with("aten::_fused_");
    optimizer.foreach |= focus.name(node).starts_with("aten::_foreach_");
    // A step counter is a scalar.
    if (const std::string& shapes = focus.timeline.texts[node.event->shapes]; !shapes.starts_with("[[]"))
      ++votes[first_type(focus.timeline.texts[node.event->types])];
  }
  votes.erase(Arithmetic::unknown);
  const bool has_types = !votes.empty();
  for (const Work& item : focus.work) {
    if (has_types || item.launch == nullptr || item.launch->outermost == nullptr ||
        !updates(*item.launch->outermost))
      continue;
    const std::string& name = focus.timeline.texts[item.event->name];
    ++votes[holds_any(name, {"BFloat16"})    ? Arithmetic::bf16
            : holds_any(name, {"c10::Half"}) ? Arithmetic::fp16
                                             : Arithmetic::fp32];
  }
  if (!votes.empty())
    optimizer.weights =
        std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  return optimizer;
}

class StepReader {
 public:
  StepReader(const Focus& focus, const Loop& loop, const Steps& steps, Clues& clues)
      : focus_(focus),
        texts_(focus.timeline.texts),
        loop_(loop),
        steps_(steps),
        clues_(clues),
        share_(1 / static_cast<double>(steps.list.size())) {}

  void read() {
    for (const HostNode& node : focus_.host) {
      const auto step = steps_.at(node.event->start);
      if (step && node.is_call()) visit_call(node, *step);
      if (step && !node.is_call()) visit_range(node);
    }
    clues_.allocating_steps = static_cast<int>(allocating_.size());
    const Coverage attending(std::move(attending_));
    for (const Work& item : focus_.work) {
      if (steps_.at(focus_.launch_time(item))) visit_work(item, attending);
    }
    const auto place_of_launch = [&](const Work* item) {
      if (item == nullptr || item->launch == nullptr) return Place{};
      return place_of(focus_, Coverage({{item->launch->event->start, item->launch->event->start + 1}}));
    };
    clues_.transfers.place = place_of_launch(longest_copy_);
    const auto longest =
        std::ranges::max_element(unknown_, {}, [](const auto& entry) { return entry.second.first; });
    if (longest != unknown_.end()) clues_.unknown_kernel = place_of_launch(longest->second.second);
  }

 private:
  void visit_call(const HostNode& call, std::size_t step) {
    const Role role = call.role();
    if (role == Role::launch) {
      clues_.launches += share_;
      if (call.lost_work) clues_.launches_without_work += share_;
    }
    if (role != Role::allocate && role != Role::release) return;
    if (role == Role::allocate) clues_.allocations += share_;
    if (role == Role::release) clues_.releases += share_;
    clues_.releases_in_operations |= role == Role::release && call.outermost != nullptr;
    allocating_.insert(step);
  }

  void visit_range(const HostNode& node) {
    const double ms = share_ * to_ms(node.time().length());
    const std::string& name = focus_.name(node);
    if (node.role() == Role::loader) clues_.loader_ms += ms;
    if (name == "DistributedDataParallel.forward") {
      ddp_start_ = node.event->start;
      broadcasts_ = false;
    }
    broadcasts_ |= name == "c10d::broadcast_";
    if (node.role() == Role::math_attention) {
      AttentionClues& attention = clues_.math_attention;
      attending_.push_back(node.time());
      attention.calls += share_;
      attention.type = first_type(texts_[node.event->types]);
      attention.shapes =
          texts_[(node.parent != nullptr && node.parent->facts->is_operation ? node.parent : &node)
                     ->event->shapes];
      if (focus_.work.empty()) attention.ms += ms;
    }
    const bool in_attention = !attending_.empty() && node.event->start < attending_.back().end;
    clues_.unfused_attention |= after_bmm_ && name == "aten::_softmax" && !in_attention;
    if (node.role() != Role::matmul || node.charged != &node) return;
    after_bmm_ = name.ends_with("bmm");
    if (in_attention && focus_.work.empty()) clues_.math_attention.matmul_ms += ms;
    if (ddp_start_ && broadcasts_)
      clues_.buffer_broadcast_ms += share_ * to_ms(node.event->start - *ddp_start_);
    ddp_start_.reset();
    if (loop_.phases.at(node.event->start) == Phase::forward) read_inputs(node);
  }

  void read_inputs(const HostNode& node) {
    const bool convolves = holds_any(focus_.name(node), {"conv"});
    if (!clues_.batch) {
      std::vector<Shape> shapes = numbers_by_input(texts_[node.event->shapes]);
      std::erase_if(shapes, [](const Shape& shape) { return shape.size() < 2; });
      if (!shapes.empty()) clues_.batch = shapes[0][0];
    }
    if (!convolves || clues_.channels_last) return;
    const std::vector<Shape> strides = numbers_by_input(texts_[node.event->strides]);
    clues_.channels_last =
        !strides.empty() && strides[0].size() >= 4 && strides[0][1] == 1 && strides[0].back() > 1;
  }

  void visit_work(const Work& item, const Coverage& attending) {
    const double ms = share_ * to_ms(item.time().length());
    if (item.launch != nullptr && attending.holds(item.launch->event->start)) {
      clues_.math_attention.ms += ms;
      if (item.facts->is_matmul() && !is_16_bit(focus_.arithmetic_of(item)))
        clues_.math_attention.matmul_ms += ms;
    }
    if (item.is_kernel() && item.facts->kind == KernelClass::unknown) {
      auto& [time, example] = unknown_[item.event->name];
      time += item.time().length();
      example = &item;
    }
    if (!item.is_transfer()) return;
    TransferClues& transfers = clues_.transfers;
    if (item.event->direction == GpuEvent::Direction::to_device) transfers.to_device_ms += ms;
    if (item.event->direction == GpuEvent::Direction::to_host) transfers.to_host_ms += ms;
    if (item.event->pageable) transfers.pageable_ms += ms;
    transfers.bytes += share_ * static_cast<double>(item.event->bytes);
    if (longest_copy_ == nullptr || item.time().length() > longest_copy_->time().length())
      longest_copy_ = &item;
  }

  const Focus& focus_;
  const Texts& texts_;
  const Loop& loop_;
  const Steps& steps_;
  Clues& clues_;
  const double share_;
  std::set<std::size_t> allocating_;
  std::vector<Interval> attending_;
  std::map<TextId, std::pair<Nanos, const Work*>> unknown_;
  const Work* longest_copy_ = nullptr;
  std::optional<Nanos> ddp_start_;
  bool broadcasts_ = false, after_bmm_ = false;
};

}  // namespace

Clues clues_in(const Focus& focus, const Loop& loop, const Steps& all, const Steps& steady) {
  Clues clues{.trains = loop.counts.backward_passes + loop.counts.optimizer_steps > 0,
              .optimizer = optimizer_clues(focus, loop)};
  read_names(focus, clues);
  StepReader(focus, loop, steady, clues).read();
  const Coverage compiling = focus.time_in(Role::compile);
  for (const Step& step : all.list) {
    const Nanos time = compiling.within(step.host);
    if (time <= step.span.length() / 10) continue;
    ++clues.compiling_steps;
    clues.compile_ms += to_ms(time);
  }
  return clues;
}

}  // namespace ampbench::timeline
