// One JSON value at a time, of which only the fields listed here are kept. So nothing else can be disclosed.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "harness/timeline/readers/text_window.h"

namespace ampbench::timeline {

enum class Field : std::uint8_t {
  // clang-format off
  whole,  // A value that is no object or array.
  phase, category, name, pid, tid, start, duration,
  correlation, device, stream, shapes, types, strides, values,  // In "args".
  bytes, rank, label,                                           // Likewise; the last is its "name".
  process, direction, pageable,                                 // In "args" of our own traces.
  id, major, minor,                                             // Of a device.
  format, warning, world_size,
  none
  // clang-format on
};

// Strings without their quotes, numbers as they were written, and arrays as compact JSON.
class Record {
 public:
  [[nodiscard]] bool has(Field field) const { return (present_ >> static_cast<unsigned>(field) & 1U) != 0; }
  std::string_view operator[](Field field) const {
    return has(field) ? std::string_view(fields_[static_cast<std::size_t>(field)]) : std::string_view("");
  }
  void set(Field field, std::string_view text) {
    present_ |= 1U << static_cast<unsigned>(field);
    fields_[static_cast<std::size_t>(field)].assign(text);
  }
  void clear() { present_ = 0; }

 private:
  std::array<std::string, static_cast<std::size_t>(Field::none)> fields_;
  std::uint32_t present_ = 0;
};

class RecordParser {
 public:
  enum class Outcome { whole, cut_short, invalid };

  RecordParser();
  ~RecordParser();

  // Passes the window's next value, or as much of it as is valid; record() has the fields up to there.
  Outcome parse(TextWindow& window);
  [[nodiscard]] const Record& record() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ampbench::timeline
