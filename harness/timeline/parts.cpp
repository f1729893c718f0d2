#include "harness/timeline/parts.h"

#include <utility>

#include "harness/core/text.h"

namespace ampbench::timeline {
namespace {

BusyPart part_of(const Work& item) {
  using enum BusyPart;
  if (item.event->kind == GpuEvent::Kind::graph) return graphs;
  if (!item.is_kernel()) return item.is_transfer() ? copies : other_kernels;
  if (item.facts->kind == KernelClass::communication) return communication;
  if (item.facts->kind == KernelClass::unknown) return unknown_kernels;
  return item.facts->is_matmul() || item.facts->kind == KernelClass::matmul_helper ? matmul : other_kernels;
}

std::string_view collective_named(std::string_view name) {
  const std::string plain = folded(name);
  if (holds_any(plain, {"alltoall", "all2all", "::dispatch", "::combine"})) return "all_to_all";
  if (holds_any(plain, {"reducescatter"})) return "reduce_scatter";
  if (holds_any(plain, {"allreduce", "crossdevicereduce"})) return "all_reduce";
  if (holds_any(plain, {"allgather"})) return "all_gather";
  if (holds_any(plain, {"broadcast"})) return "broadcast";
  return holds_any(plain, {"send", "recv"}) ? "send_recv" : "";
}

// NCCL runs an all-to-all as a SendRecv, and RCCL gives every kernel one name, so the operation knows better.
std::string_view collective_of(const Focus& focus, const Work& item) {
  for (const HostNode* node = item.launch; node != nullptr; node = node->parent) {
    const std::string& name = focus.name(*node);
    if (!name.starts_with("nccl:") && !holds_any(name, {"c10d"})) continue;
    if (const std::string_view found = collective_named(name); !found.empty()) return found;
  }
  const std::string& name = focus.timeline.texts[item.event->name];
  const std::string_view found = collective_named(name.substr(0, name.find('(')));
  return found.empty() ? "other" : found;
}

// Adds one kind of work after another, and tells how much of an average step each newly covers.
class Layers {
 public:
  explicit Layers(const Steps& steps) : steps_(steps) {}

  double add(const std::vector<Interval>& times) {
    std::vector<Interval> all;
    std::ranges::merge(covered_.pieces(), times, std::back_inserter(all), {}, &Interval::start,
                       &Interval::start);
    covered_ = Coverage(std::move(all));
    const Nanos before = std::exchange(time_, 0);
    for (const Step& step : steps_.list) time_ += covered_.within(step.span);
    return to_ms(time_ - before) / static_cast<double>(steps_.list.size());
  }

 private:
  const Steps& steps_;
  Coverage covered_;
  Nanos time_ = 0;
};

}  // namespace

BusyParts busy_parts(const Focus& focus, const Steps& steps) {
  BusyParts parts;
  std::map<BusyPart, std::vector<Interval>> times;
  std::map<std::string_view, std::vector<Interval>> collectives;
  for (const Work& item : focus.work) {
    const BusyPart part = part_of(item);
    if (part != BusyPart::communication) {
      times[part].push_back(item.time());
      continue;
    }
    const std::string_view collective = collective_of(focus, item);
    collectives[collective].push_back(item.time());
    parts.reduces_16_bits |= collective == "all_reduce" &&
                             holds_any(focus.timeline.texts[item.event->name], {"f16", "half", "bfloat16"});
  }
  Layers layers(steps);
  for (const auto& [part, intervals] : times) parts.ms[part] = layers.add(intervals);
  for (const auto& [name, intervals] : collectives) {
    const double ms = layers.add(intervals);
    parts.collective_ms[std::string(name)] = ms;
    parts.ms[BusyPart::communication] += ms;
  }
  return parts;
}

}  // namespace ampbench::timeline
