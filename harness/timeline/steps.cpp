#include "harness/timeline/steps.h"

#include <map>
#include <unordered_map>
#include <utility>

#include "harness/timeline/own_ranges.h"

namespace ampbench::timeline {
namespace {

using Intervals = std::vector<Interval>;

Intervals ranges_with(const Focus& focus, Role role) {
  Intervals found;
  for (const HostNode& node : focus.host) {
    if (node.role() == role && (found.empty() || node.event->start >= found.back().end))
      found.push_back(node.time());
  }
  return found;
}

// The profiler opens one more step as it stops, and a loader's last call finds nothing.
Intervals without_stubs(const Focus& focus, Intervals steps) {
  const auto events_in = [&](Interval step) { return focus.nodes_in(step).size(); };
  if (steps.size() < 2) return steps;
  const auto last = events_in(steps.back());
  if (last * 10 < events_in(steps[steps.size() - 2]) || last < 2) steps.pop_back();
  return steps;
}

// The first step has no end before it. Unless a loader marks its start, a long one holds the program's too.
Intervals ending_at(const Focus& focus, const std::vector<Nanos>& ends) {
  Intervals steps;
  const auto loader = std::ranges::find(focus.host, Role::loader, &HostNode::role);
  const bool marked = loader != focus.host.end() && !ends.empty() && loader->event->start < ends[0];
  const auto first = marked ? loader : std::ranges::find_if(focus.host, [](const HostNode& node) {
    return node.facts->is_operation || node.is_call();
  });
  Nanos start = first != focus.host.end() ? first->event->start : 0;
  for (const Nanos end : ends) {
    if (end > start) steps.push_back({std::exchange(start, end), end});
  }
  if (!marked && steps.size() > 2 && steps[0].length() / 3 > steps[1].length()) steps.erase(steps.begin());
  return steps;
}

Intervals from_loader(const Focus& focus) {
  Intervals steps = ranges_with(focus, Role::loader);
  if (steps.size() < 2) return {};
  for (std::size_t i = 0; i + 1 < steps.size(); ++i) steps[i].end = steps[i + 1].start;
  steps.pop_back();
  return steps;
}

// The repeated label that takes the most time, and a warm-up's only if there is no other.
Intervals from_labels(const Focus& focus) {
  std::unordered_map<TextId, std::string> labels;
  std::map<std::string, Intervals> groups;
  for (const HostNode& node : focus.host) {
    if (node.is_call() || node.outermost != nullptr || node.in_autograd || node.in_compile) continue;
    const auto [entry, is_new] = labels.try_emplace(node.event->name);
    if (is_new) entry->second = step_label(focus.name(node));
    if (entry->second.empty()) continue;
    Intervals& group = groups[entry->second];
    if (group.empty() || node.event->start >= group.back().end) group.push_back(node.time());
  }
  Intervals best;
  std::pair<bool, Nanos> best_rank;
  for (const auto& [label, group] : groups) {
    const std::pair rank(!holds_any(label, {"warm"}), Coverage(group).total());
    if (group.size() > 1 && rank > best_rank) std::tie(best, best_rank) = std::pair(group, rank);
  }
  return best;
}

// The shortest run of launches that repeats to the very end, at least three times and over most of the trace.
// A stack of equal layers does not reach the end, since a head or a loss follows it.
Intervals from_repetition(const Focus& focus) {
  std::vector<std::pair<Nanos, const Work*>> launches;  // Last first.
  for (const Work& item : focus.work) {
    const auto time = focus.launch_time(item);
    if (time && (item.is_kernel() || item.event->kind == GpuEvent::Kind::graph))
      launches.emplace_back(*time, &item);
  }
  std::ranges::sort(launches, std::greater());
  const std::size_t count = launches.size();
  const auto same = [&](std::size_t a, std::size_t b) {
    return launches[a].second->event->name == launches[b].second->event->name;
  };
  // The Z algorithm: matches[p] launches equal those p before them.
  std::vector<std::size_t> matches(count);
  std::size_t period = 0;
  std::size_t covered = count / 2;
  for (std::size_t p = 1, left = 0, right = 0; p < count; ++p) {
    std::size_t& length = matches[p];
    if (p < right) length = std::min(right - p, matches[p - left]);
    while (p + length < count && same(length, p + length)) ++length;
    if (p + length > right) std::tie(left, right) = std::pair(p, p + length);
    if (length >= 2 * p && p + length > covered) std::tie(period, covered) = std::pair(p, p + length);
  }
  Intervals steps;
  for (std::size_t repeat = period == 0 ? 0 : covered / period; repeat > 0; --repeat) {
    const Nanos start = launches[repeat * period - 1].first;
    const Nanos end = repeat > 1 ? launches[(repeat - 1) * period - 1].first : launches[0].first + 1;
    if (end > start) steps.push_back({start, end});
  }
  return steps;
}

// From the first launch to the last, since what comes before is the program's start.
Intervals whole_trace(const Focus& focus, Nanos from) {
  std::optional<Interval> all;
  const auto cover = [&](Interval time) {
    if (time.start < from) return;
    all = all ? Interval{std::min(all->start, time.start), std::max(all->end, time.end)} : time;
  };
  for (const Work& item : focus.work) {
    const Nanos time = focus.launch_time(item).value_or(item.event->start);
    cover({time, time + 1});
  }
  for (const HostNode& node : focus.host) {
    if (focus.work.empty()) cover(node.time());
  }
  return {all.value_or(Interval{})};
}

// 0 unless a fair part of the work comes after it.
Nanos end_of_warm_up(const Focus& focus) {
  const Coverage warming = focus.time_in(Role::warm_up);
  const Nanos end = warming.pieces().empty() ? 0 : warming.pieces().back().end;
  const auto later =
      std::ranges::count_if(focus.work, [&](const Work& item) { return focus.launch_time(item) >= end; });
  return 10 * later > std::ssize(focus.work) ? end : 0;
}

std::pair<StepSource, Intervals> host_steps(const Focus& focus, const Loop& loop) {
  using enum StepSource;
  if (!focus.scope.case_name.empty()) return {label, measured_steps(focus)};
  if (auto steps = without_stubs(focus, ranges_with(focus, Role::step)); !steps.empty())
    return {profiler, steps};
  // Before the optimizer, whose steps the scaler may skip.
  if (auto steps = ending_at(focus, loop.scaler_update_ends); !steps.empty()) return {scaler, steps};
  if (auto steps = ending_at(focus, loop.optimizer_ends); !steps.empty()) return {optimizer, steps};
  if (auto steps = from_loader(focus); !steps.empty()) return {loader, steps};
  if (auto steps = from_labels(focus); !steps.empty()) return {label, steps};
  if (auto steps = ending_at(focus, loop.backward_ends); !steps.empty()) return {backward, steps};
  if (auto steps = from_repetition(focus); !steps.empty()) return {repetition, steps};
  return {none, whole_trace(focus, end_of_warm_up(focus))};
}

// The GPU lags the host. It may begin with work from before the first step, and end after the last.
void add_spans(const Focus& focus, Steps& steps) {
  std::optional<Nanos> first_start;
  Nanos done = 0;
  for (const Work& item : focus.work) {
    if (const auto index = steps.at(focus.launch_time(item))) {
      steps.list[*index].span.end = std::max(steps.list[*index].span.end, item.event->end);
      if (!first_start) first_start = item.event->start;
    } else if (!first_start) {
      done = std::max(done, item.event->end);
    }
  }
  done = std::min(done, first_start.value_or(0));
  for (Step& step : steps.list) {
    step.span.start = std::max(step.span.start, done);
    step.span.end = std::max(step.span.end, step.span.start);
    done = step.span.end;
  }
}

}  // namespace

std::optional<std::size_t> Steps::at(std::optional<Nanos> host_time) const {
  if (source == StepSource::none)
    return host_time.value_or(0) >= from ? std::optional<std::size_t>(0) : std::nullopt;
  if (!host_time) return std::nullopt;
  const auto step =
      std::ranges::upper_bound(list, *host_time, {}, [](const Step& one) { return one.host.end; });
  if (step == list.end() || *host_time < step->host.start) return std::nullopt;
  return step - list.begin();
}

Steps find_steps(const Focus& focus, const Loop& loop) {
  const auto [source, intervals] = host_steps(focus, loop);
  Steps steps{.source = source, .from = source == StepSource::none ? end_of_warm_up(focus) : 0};
  for (const Interval& interval : intervals) steps.list.push_back({interval, interval});
  add_spans(focus, steps);
  return steps;
}

}  // namespace ampbench::timeline
