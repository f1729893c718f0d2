#include "harness/timeline/readers/open_events.h"

#include <algorithm>

#include "harness/core/error.h"
#include "harness/timeline/readers/json_text.h"

namespace ampbench::timeline {
namespace {

constexpr std::size_t kMostOpenEvents = 100'000;
constexpr std::ptrdiff_t kDeepestMatch = 256;

// The end may add arguments. An event whose times are damaged gets no duration, and is left out as any such
// is.
Record joined(Record event, const Record& end) {
  for (unsigned place = 0; place < static_cast<unsigned>(Field::none); ++place) {
    const auto field = static_cast<Field>(place);
    if (!event.has(field) && end.has(field)) event.set(field, end[field]);
  }
  const auto from = parse_microseconds(event[Field::start]);
  const auto to = parse_microseconds(end[Field::start]);
  event.set(Field::phase, "X");
  event.set(Field::duration, from && to && *to >= *from
                                 ? fmt::format("{}.{:03}", (*to - *from) / 1000, (*to - *from) % 1000)
                                 : "");
  return event;
}

}  // namespace

std::optional<Record> OpenEvents::add(const Record& half) {
  const std::string thread = fmt::format("{} {}", half[Field::pid], half[Field::tid]);
  if (half[Field::phase] == "B") {
    if (++open_ > kMostOpenEvents)
      throw InputError("over {} of its events begin and do not end; is it a profiler's trace?",
                       kMostOpenEvents);
    by_thread_[thread].push_back(half);
    return std::nullopt;
  }
  const auto found = by_thread_.find(thread);
  if (found == by_thread_.end()) {
    ++stray_ends_;
    return std::nullopt;
  }
  // The innermost, unless the end names another: kernels on one row can overlap without nesting.
  std::vector<Record>& open = found->second;
  const auto deepest = open.rbegin() + std::min(kDeepestMatch, std::ssize(open));
  auto begin = std::find_if(open.rbegin(), deepest,
                            [&](const Record& one) { return one[Field::name] == half[Field::name]; });
  if (begin == deepest) begin = open.rbegin();
  Record event = joined(std::move(*begin), half);
  open.erase(std::next(begin).base());
  --open_;
  if (open.empty()) by_thread_.erase(found);
  return event;
}

}  // namespace ampbench::timeline
