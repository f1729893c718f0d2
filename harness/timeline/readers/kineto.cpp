#include "harness/timeline/readers/kineto.h"

#include "harness/core/error.h"
#include "harness/timeline/readers/chrome_trace.h"
#include "harness/timeline/readers/json_text.h"
#include "harness/timeline/readers/kineto_events.h"
#include "harness/timeline/readers/open_events.h"

namespace ampbench::timeline {
namespace {

using Outcome = RecordParser::Outcome;

// Walks the outer object and its lists, and leaves each value in them to the parser.
// A method that returns false has met the end of the file.
class KinetoReader {
 public:
  explicit KinetoReader(TextWindow& window) : window_(window) {}

  Timeline read() {
    const bool closed = window_.peek() == '[' ? read_events() : read_members();
    if (closed && window_.peek() != TextWindow::kEnd) throw_invalid();
    const bool cut_short = !closed || window_.gzip_ended_early();
    if (builder_.events() == 0) check_empty(cut_short);
    if (cut_short) builder_.note_cut_short("trace");
    if (open_events_.unmatched() > 0)
      builder_.warn(fmt::format("{} event(s) have only a begin or only an end, and are left out",
                                open_events_.unmatched()));
    Timeline timeline = builder_.finish(ours_ ? Origin::ampbench : Origin::pytorch);
    processes_.settle(timeline, rank_);
    return timeline;
  }

 private:
  [[noreturn]] void throw_invalid() const {
    throw InputError("it is not valid JSON at byte {}; give the file as the profiler wrote it",
                     window_.offset());
  }

  void check_empty(bool cut_short) const {
    if (cut_short) throw InputError("it is cut short before its first event; copy or record the trace again");
    if (!framework_.empty()) refuse_other_framework(framework_);
    if (!has_events_) throw InputError("it is JSON, but has no \"traceEvents\"; give a profiler's trace");
    if (builder_.left_out() > 0) throw InputError("all of its events are damaged; record the trace again");
    if (!ours_ && !has_schema_)
      throw InputError("it has no events of PyTorch's profiler; record one with torch.profiler.profile");
  }

  bool take(char expected) {
    const int next = window_.peek();
    if (next == TextWindow::kEnd) return false;
    if (next != expected) throw_invalid();
    window_.advance(1);
    return true;
  }

  bool read_value() {
    const Outcome outcome = parser_.parse(window_);
    if (outcome == Outcome::invalid) throw_invalid();
    return outcome == Outcome::whole;
  }

  // A comma may trail, as the format allows.
  template <class ReadItem>
  bool read_items(char open, char close, const ReadItem& read_item) {
    if (!take(open)) return false;
    while (window_.peek() != close)
      if (!read_item() || (window_.peek() != close && !take(','))) return false;
    return take(close);
  }

  bool read_members() {
    return read_items('{', '}', [&] {
      if (window_.peek() != '"') return take('"');
      if (!read_value()) return false;
      const std::string key(parser_.record()[Field::whole]);
      return take(':') && read_member(key);
    });
  }

  bool read_member(const std::string& key) {
    const Record& record = parser_.record();
    const bool is_list = window_.peek() == '[';
    if (key == "traceEvents" && is_list) return read_events();
    if (is_list) {
      return read_items('[', ']', [&] {
        if (!read_value()) return false;
        if (key == "deviceProperties") add_kineto_device(builder_, record);
        if (key == "WARNING" || key == "ERROR") pass_on(record[Field::whole]);
        if (key == "ampbenchWarnings" && ours_ && record.has(Field::warning))
          builder_.warn(std::string(record[Field::warning]));
        return true;
      });
    }
    if (!read_value()) return false;
    if (key == "schemaVersion") has_schema_ = true;
    if (key == "ampbench") check_format(record[Field::format]);
    if (const auto rank = parse_integer(record[Field::rank]);
        key == "distributedInfo" && rank >= 0 && rank < 1 << 24)
      rank_ = static_cast<int>(*rank);
    if (const auto size = parse_integer(record[Field::world_size]);
        key == "distributedInfo" && size > 0 && size <= 1 << 24)
      builder_.unfinished().world_size = static_cast<int>(*size);
    return true;
  }

  // A line of Kineto's log, which begins with its time, process and source: "ERROR:... File.cpp:47] ".
  void pass_on(std::string_view line) {
    if (const auto prefix = line.find("] "); prefix != line.npos) line.remove_prefix(prefix + 2);
    builder_.pass_on(line);
    for (const char* sign : {"Exceeded max", "ropped", "stopped early", "CUPTI initialization failed"})
      builder_.unfinished().lost_events |= line.find(sign) != line.npos;
  }

  void check_format(std::string_view text) {
    const auto format = parse_integer(text);
    if (!format || *format < 1) return;
    if (*format > kChromeTraceFormat) {
      throw InputError("it has format {}, and this ampbench reads up to {}; use a newer one", *format,
                       kChromeTraceFormat);
    }
    ours_ = true;
  }

  bool read_events() {
    has_events_ = true;
    return read_items('[', ']', [&] {
      if (window_.peek() != '{') return take('{');
      const Outcome outcome = parser_.parse(window_);
      if (outcome == Outcome::cut_short) return false;
      if (!OpenEvents::is_half(parser_.record())) {
        add_kineto_event(builder_, processes_, parser_.record(), outcome == Outcome::whole);
      } else if (const auto event = open_events_.add(parser_.record())) {
        add_kineto_event(builder_, processes_, *event, /*whole=*/true);
      }
      if (builder_.events() == 0 && (framework_.empty() || framework_ == kXlaProfiler)) {
        if (const auto found = other_framework(parser_.record()); !found.empty()) framework_ = found;
      }
      return outcome == Outcome::whole || pass_rest_of_event();
    });
  }

  // Kineto does not escape quotes, backslashes or control characters in names, so its JSON can be invalid.
  // An event ends at a brace that the list's end follows, or a comma and the next event's first key.
  bool pass_rest_of_event() {
    for (std::size_t brace = 0;; ++brace) {
      const std::string_view text = window_.text();
      brace = text.find('}', brace);
      if (brace == text.npos || text.size() - brace < kAhead) {
        window_.advance(std::min(brace, text.size()));
        if (window_.load_more()) {
          brace = text.npos;  // Wraps round to 0.
          continue;
        }
        if (window_.text().empty()) return false;
        brace = 0;
      }
      if (ends_event(window_.text().substr(brace + 1, kAhead))) {
        window_.advance(brace + 1);
        return true;
      }
    }
  }

  static bool ends_event(std::string_view after) {
    std::string marks;
    for (const char byte : after) {
      if (byte > ' ') marks += byte;
      if (marks.size() == 8) break;
    }
    for (const char* start : {",{\"ph\"", ",{\"name\"", ",{\"cat\"", "],\""})
      if (marks.starts_with(start)) return true;
    return marks == "]" || marks == "]}";
  }

  static constexpr std::size_t kAhead = 64;

  TextWindow& window_;
  RecordParser parser_;
  TimelineBuilder builder_;
  KinetoProcesses processes_;
  OpenEvents open_events_;
  std::optional<int> rank_;
  std::string_view framework_;
  bool has_events_ = false, has_schema_ = false, ours_ = false;
};

}  // namespace

void refuse_other_framework(std::string_view name) {
  throw InputError(
      "it is a profile from {}, which ampbench does not read; record the same run with "
      "`nsys profile --trace=cuda,nvtx`, and give that report",
      name);
}

Timeline read_kineto(TextWindow& window) { return KinetoReader(window).read(); }

}  // namespace ampbench::timeline
