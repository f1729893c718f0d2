// Chrome's format may give an event as two records, a begin and an end. This joins them into one.
#pragma once

#include <map>
#include <optional>

#include "harness/timeline/readers/json_record.h"

namespace ampbench::timeline {

class OpenEvents {
 public:
  static bool is_half(const Record& record) {
    return record[Field::phase] == "B" || record[Field::phase] == "E";
  }

  // The whole event, if this half ends one.
  std::optional<Record> add(const Record& half);
  [[nodiscard]] std::size_t unmatched() const { return open_ + stray_ends_; }

 private:
  std::map<std::string, std::vector<Record>> by_thread_;
  std::size_t open_ = 0, stray_ends_ = 0;
};

}  // namespace ampbench::timeline
