#include "harness/timeline/focus.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "harness/timeline/inputs.h"

namespace ampbench::timeline {
namespace {

template <class Facts, class Events>
std::vector<Facts> facts_by_name(const Texts& texts, const Events& events,
                                 Facts (*classify)(std::string_view)) {
  std::vector<Facts> facts(texts.size());
  std::vector<bool> known(texts.size());
  for (const auto& event : events) {
    if (!known[event.name]) facts[event.name] = classify(texts[event.name]);
    known[event.name] = true;
  }
  return facts;
}

// Under autocast, aten::linear holds its casts and itself again. Charging the cast and the matmul apart, and
// all else to the outermost operation, gives the same rows in an FP32 trace and an AMP one.
void inherit(HostNode& node) {
  if (const HostNode* parent = node.parent) {
    node.outermost = parent->outermost;
    node.charged = parent->charged;
    node.in_autograd = parent->in_autograd;
    node.in_optimizer = parent->in_optimizer;
    node.in_compile = parent->in_compile;
  }
  if (node.is_call()) return;
  const Role role = node.role();
  node.in_autograd = node.in_autograd || role == Role::autograd;
  node.in_optimizer = node.in_optimizer || role == Role::optimizer_step || role == Role::zero_grad;
  node.in_compile = node.in_compile || role == Role::compile;
  if (node.outermost == nullptr) {
    if (node.facts->is_operation) node.outermost = &node;
    if (role != Role::step) node.charged = &node;
  } else if ((role == Role::matmul || role == Role::cast) && node.charged->role() != Role::matmul) {
    node.charged = &node;
  }
}

}  // namespace

Focus::Focus(const Timeline& whole, Scope part)
    : timeline(whole),
      scope(std::move(part)),
      kernel_facts(facts_by_name(whole.texts, whole.gpu, classify_kernel)),
      host_facts_(facts_by_name(whole.texts, whole.host, classify_host_name)) {
  choose_feed();
  nest();
  tie_work_to_calls();
  find_blocked_launches();
  find_lost_work();
}

void Focus::choose_feed() {
  std::map<std::pair<std::uint16_t, std::uint16_t>, Nanos> times;
  for (const GpuEvent& event : timeline.gpu) times[{event.process, event.device}] += event.end - event.start;
  feeds = times.size();
  if (times.empty()) {
    for (const HostEvent& event : timeline.host) ++times[{event.process, 0}];
  }
  process = scope.process.value_or(0);
  if (scope.process)
    std::erase_if(times, [&](const auto& entry) { return entry.first.first != scope.process; });
  if (!times.empty())
    std::tie(process, device) =
        std::ranges::max_element(times, {}, [](auto& entry) { return entry.second; })->first;
}

void Focus::nest() {
  std::unordered_set<std::uint32_t> threads_with_ranges;
  host.reserve(timeline.host.size());
  for (const HostEvent& event : timeline.host) {
    if (event.process != process) continue;
    const HostNode& node = host.emplace_back(HostNode{&event, &host_facts_[event.name]});
    if (!node.is_call()) threads_with_ranges.insert(event.thread);
    has_calls = has_calls || node.is_call();
    has_operations = has_operations || node.facts->is_operation;
  }
  std::ranges::sort(host, {}, [](const HostNode& node) {
    return std::tuple(node.event->start, node.is_call(), -node.event->end, node.event);
  });
  std::unordered_map<std::uint32_t, std::vector<const HostNode*>> open;
  std::uint32_t latest_thread = 0;
  for (HostNode& node : host) {
    const std::uint32_t thread = node.event->thread;
    if (!node.is_call()) latest_thread = thread;
    // Old files number a thread's calls apart from its ranges, and backward runs outside the user's ranges.
    auto& stack = open[threads_with_ranges.contains(thread) ? thread : latest_thread];
    while (!stack.empty() && stack.back()->event->end <= node.event->start) stack.pop_back();
    if (!stack.empty()) node.parent = stack.back();
    inherit(node);
    if (!node.is_call()) stack.push_back(&node);
  }
}

void Focus::tie_work_to_calls() {
  std::unordered_map<Correlation, HostNode*> calls;
  for (const GpuEvent& event : timeline.gpu) {
    if (event.process != process) continue;
    if (event.device == device) work.push_back({&event, &kernel_facts[event.name]});
    if (event.correlation != 0) calls.emplace(event.correlation, nullptr);
  }
  std::unordered_set<std::uint32_t> launching_threads;
  for (HostNode& node : host) {
    const auto found = node.is_call() ? calls.find(node.event->correlation) : calls.end();
    if (found == calls.end()) continue;
    node.queued_work = true;
    if (found->second != nullptr) continue;
    found->second = &node;
    launching_threads.insert(node.event->thread);
  }
  for (Work& item : work) {
    HostNode* call = item.event->correlation != 0 ? calls[item.event->correlation] : nullptr;
    item.launch = call;
    // However it is named, a copy to or from pageable memory may wait for the stream.
    if (call != nullptr && item.event->pageable) call->waits = true;
  }
  // A watchdog's waits hold nothing up.
  for (HostNode& node : host) {
    if (node.is_call() && (node.role() == Role::sync || node.role() == Role::blocking_copy))
      node.waits = launching_threads.contains(node.event->thread);
  }
  std::ranges::sort(work, {}, [](const Work& item) { return std::pair(item.event->start, item.event); });
}

// A launch takes a few microseconds. One that takes far longer, with the GPU at work throughout and more work
// ahead of its own, found the queue full.
void Focus::find_blocked_launches() {
  constexpr Nanos kSlowLaunch = 50'000;
  std::vector<Interval> times;
  times.reserve(work.size());
  for (const Work& item : work) times.push_back(item.time());
  busy = Coverage(std::move(times));
  for (const Work& item : work) {
    if (item.launch == nullptr || item.launch->waits || item.launch->role() == Role::sync) continue;
    const Interval call = item.launch->time();
    if (call.length() < kSlowLaunch || item.event->start < call.end + kSlowLaunch ||
        name(*item.launch).ends_with("GraphLaunch"))
      continue;
    host[index_of(*item.launch)].blocked = busy.within(call) > call.length() - call.length() / 10;
  }
}

void Focus::find_lost_work() {
  const HostNode* last = nullptr;
  for (HostNode& call : host) {
    if (!call.is_call() || call.role() != Role::launch) continue;
    // A runtime call may hold the driver's, and only one of them has the kernel's number.
    const bool covered = last != nullptr && last->event->end >= call.event->end;
    call.lost_work = !call.queued_work && !covered;
    last = &call;
  }
}

std::span<const HostNode> Focus::nodes_in(Interval time) const {
  const auto start_of = [](const HostNode& node) { return node.event->start; };
  return {std::ranges::lower_bound(host, time.start, {}, start_of),
          std::ranges::lower_bound(host, time.end, {}, start_of)};
}

Coverage Focus::time_in(Role role) const {
  std::vector<Interval> times;
  for (const HostNode& node : host) {
    if (node.role() == role) times.push_back(node.time());
  }
  return Coverage(std::move(times));
}

Arithmetic Focus::arithmetic_of(const Work& item) const {
  if (item.facts->type != Arithmetic::unknown) return item.facts->type;
  const HostNode* operation = item.launch != nullptr ? item.launch->charged : nullptr;
  Arithmetic type =
      operation != nullptr ? first_type(timeline.texts[operation->event->types]) : Arithmetic::unknown;
  if (type == Arithmetic::unknown) type = scope.type;
  if (type != Arithmetic::fp32 && type != Arithmetic::tf32) return type;
  // Tensor cores take FP32 only as TF32, and nothing else takes TF32.
  return item.facts->kind == KernelClass::tensor_core ? Arithmetic::tf32 : Arithmetic::fp32;
}

std::optional<Nanos> Focus::launch_time(const Work& item) const {
  if (item.launch != nullptr) return item.launch->event->start;
  return has_calls ? std::nullopt : std::optional(item.event->start);
}

}  // namespace ampbench::timeline
