#include "harness/timeline/readers/timeline_builder.h"

#include <algorithm>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/labels.h"
#include "harness/timeline/readers/trace_limits.h"

namespace ampbench::timeline {
namespace {

constexpr Nanos kEndOfTime = Nanos{1} << 62;

void check_count(std::size_t count, std::size_t limit, std::string_view things) {
  if (count <= limit) return;
  throw InputError("it has more than the limit of {} {}; record fewer steps",
                   with_commas(static_cast<std::int64_t>(limit)), things);
}

}  // namespace

TextId TimelineBuilder::text(std::string_view raw) {
  if (raw.empty()) return 0;
  const std::size_t before = timeline_.texts.size();
  const TextId id = timeline_.texts.add(raw);
  if (timeline_.texts.size() > before) {
    text_bytes_ += raw.size() + sizeof(std::string);
    check_count(text_bytes_, kMaxTextBytes, "bytes of distinct names");
  }
  return id;
}

std::uint32_t TimelineBuilder::thread(std::string_view key) {
  const TextId id = threads_.add(key.substr(0, 256));
  check_count(id, kMaxThreads, "threads");
  return id == 0 ? 0 : id - 1;
}

std::uint16_t TimelineBuilder::process(std::int64_t key) {
  const auto entry = processes_.try_emplace(key, static_cast<std::uint16_t>(processes_.size())).first;
  check_count(processes_.size(), kMaxThreads, "processes");
  return entry->second;
}

bool TimelineBuilder::admit(Nanos start, Nanos end) {
  if (start <= -kEndOfTime || end >= kEndOfTime || end < start) {
    leave_out();
    return false;
  }
  check_count(events() + 1, kMaxEvents, "events");
  earliest_ = std::min(earliest_, start);
  latest_ = std::max(latest_, end);
  // So that no sum of durations can overflow.
  if (latest_ - earliest_ >= kEndOfTime || end - start >= kEndOfTime - total_)
    throw InputError("its events last more than the limit of 146 years in all; record the trace again");
  total_ += end - start;
  return true;
}

void TimelineBuilder::add(const HostEvent& event) {
  if (admit(event.start, event.end)) timeline_.host.push_back(event);
}

void TimelineBuilder::add(const GpuEvent& event) {
  if (admit(event.start, event.end)) timeline_.gpu.push_back(event);
}

void TimelineBuilder::add_frame(const HostEvent& frame) {
  // Frames only name places, so those beyond the limit are not missed.
  if (timeline_.frames.size() < kMaxEvents / 10 && admit(frame.start, frame.end))
    timeline_.frames.push_back(frame);
}

void TimelineBuilder::pass_on(std::string_view warning) {
  constexpr std::size_t kMostPassedOn = 3;
  while (warning.ends_with('.') || warning.ends_with('\n')) warning.remove_suffix(1);
  std::string text = "the profiler said: " + shortened(presentable(warning), 200);
  if (warning.empty() || passed_on_ == kMostPassedOn || std::ranges::count(timeline_.warnings, text) > 0)
    return;
  ++passed_on_;
  warn(std::move(text));
}

void TimelineBuilder::add(Gpu gpu) {
  check_count(timeline_.gpus.size() + 1, kMaxThreads, "devices");
  timeline_.gpus.push_back(std::move(gpu));
}

void TimelineBuilder::clean_texts() {
  Texts clean;
  std::vector<TextId> ids(timeline_.texts.size());
  for (TextId id = 0; id < ids.size(); ++id) ids[id] = clean.add(presentable(timeline_.texts[id]));
  timeline_.texts = std::move(clean);
  for (HostEvent& event : timeline_.host)
    for (TextId* id : {&event.name, &event.shapes, &event.types, &event.strides, &event.values})
      *id = ids[*id];
  for (HostEvent& frame : timeline_.frames) frame.name = ids[frame.name];
  for (GpuEvent& event : timeline_.gpu) event.name = ids[event.name];
  for (Gpu& gpu : timeline_.gpus) gpu.name = presentable(gpu.name);
  for (std::string& warning : timeline_.warnings) warning = presentable(warning);
}

Timeline TimelineBuilder::finish(Origin origin) {
  timeline_.origin = origin;
  if (left_out_ > 0) {
    warn(fmt::format("{} damaged or unfinished event{} left out",
                     with_commas(static_cast<std::int64_t>(left_out_)), left_out_ == 1 ? " was" : "s were"));
  }
  clean_texts();
  // Nsight Systems counts from the start of its session, which some events precede.
  const auto shift = [&](auto& events) {
    for (auto& event : events) {
      event.start -= earliest_;
      event.end -= earliest_;
    }
  };
  shift(timeline_.host);
  shift(timeline_.gpu);
  shift(timeline_.frames);
  return std::move(timeline_);
}

}  // namespace ampbench::timeline
