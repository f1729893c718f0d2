#include "harness/timeline/places.h"

#include <array>
#include <set>

#include "harness/core/text.h"

namespace ampbench::timeline {
namespace {

struct Holder {
  TextId name = 0;
  Nanos held = 0;
};

class Holders {
 public:
  explicit Holders(const Coverage& time) : time_(time) {}

  void add(const HostEvent& event) {
    const Nanos held = time_.within({event.start, event.end});
    if (held == 0) return;
    Share& share = shares_[event.name];
    if (event.start < share.until) return;  // Within another of the same name.
    share = {.held = share.held + held, .length = share.length + event.end - event.start, .until = event.end};
  }

  // The innermost that holds half of the time, or else the one that holds most, if that is a fifth.
  [[nodiscard]] Holder best() const {
    const auto rank = [&](const auto& entry) {
      const Share& share = entry.second;
      return share.held >= time_.total() / 2 ? std::pair(1, -share.length) : std::pair(0, share.held);
    };
    const auto found = std::ranges::max_element(shares_, {}, rank);
    if (found == shares_.end() || found->second.held < time_.total() / 5) return {};
    return {.name = found->first, .held = found->second.held};
  }

 private:
  struct Share {
    Nanos held = 0, length = 0, until = 0;
  };
  const Coverage& time_;
  std::map<TextId, Share> shares_;
};

constexpr std::string_view kModule = "nn.Module: ";

}  // namespace

std::string Place::text() const {
  constexpr std::size_t kWidest = 70;
  std::vector<std::string> parts;
  if (!operation.empty()) parts.push_back(shortened(operation, kWidest));
  if (!range.empty()) parts.push_back("the range \"" + shortened(range, kWidest) + '"');
  if (!module.empty()) parts.push_back("the module " + shortened(module, kWidest));
  if (!source.empty()) parts.push_back(shortened(source, kWidest));
  return join(parts, ", in ");
}

Place place_of(const Focus& focus, const Coverage& time) {
  if (time.total() == 0) return {};
  Holders operations(time), ranges(time), modules(time), sources(time);
  std::set<std::uint32_t> working_threads;  // Not a progress bar's, which sleeps through everything.
  for (const HostNode& node : focus.host) {
    if (node.outermost == &node) {
      operations.add(*node.event);
      working_threads.insert(node.event->thread);
    } else if (node.is_label() && node.outermost == nullptr && !node.in_autograd) {
      ranges.add(*node.event);
    }
  }
  const Texts& texts = focus.timeline.texts;
  for (const HostEvent& frame : focus.timeline.frames) {
    if (!working_threads.contains(frame.thread)) continue;
    auto& candidates = texts[frame.name].starts_with(kModule) ? modules : sources;
    candidates.add(frame);
  }
  std::array best{operations.best(), ranges.best(), modules.best(), sources.best()};
  // Two that hold little may lie apart, and then one is not "in" the other.
  const Holder most = std::ranges::max(best, {}, &Holder::held);
  for (Holder& holder : best) {
    if (holder.name != most.name && holder.held + most.held <= time.total()) holder = {};
  }
  const std::string& module = texts[best[2].name];
  return {.operation = texts[best[0].name],
          .range = texts[best[1].name],
          .module = module.empty() ? "" : module.substr(kModule.size()),
          .source = texts[best[3].name]};
}

}  // namespace ampbench::timeline
