#include "harness/timeline/own_ranges.h"

#include <set>

#include "harness/core/text.h"

namespace ampbench::timeline {
namespace {

bool is_timed_stage(std::string_view name) { return name == "measure" || name == "profile"; }

// Null unless the node is a measured step.
const HostNode* case_of(const Focus& focus, const HostNode& node) {
  if (node.is_call() || node.parent == nullptr || focus.name(node) != "step" ||
      !is_timed_stage(focus.name(*node.parent)))
    return nullptr;
  const HostNode* range = node.parent;
  while (range != nullptr && is_timed_stage(focus.name(*range))) range = range->parent;
  return range;
}

Arithmetic type_in_name(const std::string& name) {
  Arithmetic type = Arithmetic::unknown;
  for (const std::string& word : split(name, ' ')) {
    if (word == "fp16" || word == "bf16") type = parse_name<Arithmetic>(word);
    if (word == "fp32" || word == "tf32" || word == "torch-default") type = Arithmetic::fp32;
  }
  return type;
}

}  // namespace

std::vector<Scope> cases_in(const Timeline& timeline) {
  std::set<std::uint16_t> processes;
  for (const HostEvent& event : timeline.host) {
    if (is_timed_stage(timeline.texts[event.name])) processes.insert(event.process);
  }
  std::vector<Scope> cases;
  std::set<std::string> names;
  for (const std::uint16_t process : processes) {
    const Focus focus(timeline, {.process = process});
    for (const HostNode& node : focus.host) {
      const HostNode* range = case_of(focus, node);
      if (range == nullptr || focus.name(*range).empty() || !names.insert(focus.name(*range)).second)
        continue;
      cases.push_back(
          {.type = type_in_name(focus.name(*range)), .process = process, .case_name = focus.name(*range)});
    }
  }
  return cases;
}

std::vector<Interval> measured_steps(const Focus& focus) {
  std::vector<Interval> steps;
  for (const HostNode& node : focus.host) {
    const HostNode* range = case_of(focus, node);
    if (range != nullptr && focus.name(*range) == focus.scope.case_name &&
        (steps.empty() || node.event->start >= steps.back().end))
      steps.push_back(node.time());
  }
  return steps;
}

}  // namespace ampbench::timeline
