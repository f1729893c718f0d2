// What every reader shares: it numbers threads, cleans texts, and upholds the limits and Timeline's promises.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

class TimelineBuilder {
 public:
  // Of a name as the file has it; finish() cleans each distinct one once.
  TextId text(std::string_view raw);
  std::uint32_t thread(std::string_view key);
  std::uint16_t process(std::int64_t key);

  // An event with impossible times is left out, and counted.
  void add(const HostEvent& event);
  void add(const GpuEvent& event);
  void add(Gpu gpu);
  void add_frame(const HostEvent& frame);
  void leave_out() { ++left_out_; }
  void warn(std::string warning) { timeline_.warnings.push_back(std::move(warning)); }
  void note_cut_short(const std::string& kind_of_file) {
    timeline_.cut_short = true;
    warn("the " + kind_of_file + " was cut short, and is read as far as it goes; events may be missing");
  }
  // What the profiler itself wrote. Only the first few distinct ones are kept.
  void pass_on(std::string_view warning);
  // For what only one reader knows how to complete.
  Timeline& unfinished() { return timeline_; }

  [[nodiscard]] std::size_t events() const { return timeline_.host.size() + timeline_.gpu.size(); }
  [[nodiscard]] std::size_t left_out() const { return left_out_; }
  Timeline finish(Origin origin);

 private:
  bool admit(Nanos start, Nanos end);
  void clean_texts();

  Timeline timeline_;
  Texts threads_;
  std::unordered_map<std::int64_t, std::uint16_t> processes_;
  std::size_t text_bytes_ = 0, left_out_ = 0, passed_on_ = 0;
  Nanos earliest_ = 0, latest_ = 0, total_ = 0;
};

}  // namespace ampbench::timeline
