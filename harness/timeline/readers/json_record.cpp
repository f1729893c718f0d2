#include "harness/timeline/readers/json_record.h"

#include "harness/core/error.h"
#include "harness/timeline/readers/json_text.h"
#include "harness/timeline/readers/rapidjson_library.h"
#include "harness/timeline/readers/trace_limits.h"

namespace ampbench::timeline {
namespace {

Field outer_field(std::string_view key) {
  if (key == "ph") return Field::phase;
  if (key == "cat") return Field::category;
  if (key == "name") return Field::name;
  if (key == "pid") return Field::pid;
  if (key == "tid") return Field::tid;
  if (key == "ts") return Field::start;
  if (key == "dur") return Field::duration;
  if (key == "id") return Field::id;
  if (key == "computeMajor") return Field::major;
  if (key == "computeMinor") return Field::minor;
  if (key == "rank") return Field::rank;
  if (key == "world_size") return Field::world_size;
  if (key == "format") return Field::format;
  if (key == "warning") return Field::warning;
  return Field::none;
}

Field argument_field(std::string_view key) {
  if (key == "correlation") return Field::correlation;
  if (key == "device") return Field::device;
  if (key == "stream") return Field::stream;
  if (key == "Input Dims" || key == "Input dims") return Field::shapes;
  if (key == "Input type") return Field::types;
  if (key == "Input Strides") return Field::strides;
  if (key == "Concrete Inputs") return Field::values;
  if (key == "bytes") return Field::bytes;
  if (key == "rank") return Field::rank;
  if (key == "name") return Field::label;
  if (key == "process") return Field::process;
  if (key == "direction") return Field::direction;
  if (key == "pageable") return Field::pageable;
  return Field::none;
}

// RapidJSON names its methods. One that returns false ends the parse.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how its handlers are written
class Collector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Collector> {
 public:
  explicit Collector(Record& record, std::string& array) : record_(record), array_(array) {}

  bool Null() { return scalar("null"); }
  bool Bool(bool value) { return scalar(value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned length, bool /*copy*/) { return scalar({text, length}); }
  bool String(const char* text, unsigned length, bool /*copy*/) {
    if (array_depth_ == 0) return scalar({text, length});
    separate();
    append_quoted(array_, {text, length});
    return true;
  }

  bool Key(const char* text, unsigned length, bool /*copy*/) {
    const std::string_view key(text, length);
    if (depth_ == 1) in_arguments_ = key == "args";
    field_ = depth_ == 1                    ? outer_field(key)
             : depth_ == 2 && in_arguments_ ? argument_field(key)
                                            : Field::none;
    return true;
  }

  bool StartObject() {
    field_ = Field::none;
    array_depth_ = 0;  // Shapes hold no objects, so this array is something else.
    return ++depth_ <= kMaxNesting;
  }
  bool EndObject(unsigned /*count*/) {
    field_ = Field::none;
    --depth_;
    return true;
  }

  bool StartArray() {
    if (array_depth_ > 0) {
      separate();
      array_ += '[';
    } else if (field_ >= Field::shapes && field_ <= Field::values) {
      array_depth_ = depth_;
      array_ = '[';
    } else {
      field_ = Field::none;
    }
    return ++depth_ <= kMaxNesting;
  }
  bool EndArray(unsigned /*count*/) {
    --depth_;
    if (array_depth_ == 0) return true;
    array_ += ']';
    if (depth_ == array_depth_) {
      record_.set(field_, array_);
      array_depth_ = 0;
    }
    return true;
  }

 private:
  bool scalar(std::string_view text) {
    if (array_depth_ > 0) {
      separate();
      array_ += text;
    } else if (field_ != Field::none) {
      record_.set(field_, text);
    }
    return true;
  }
  void separate() {
    if (array_.back() != '[') array_ += ',';
  }

  Record& record_;
  std::string& array_;
  Field field_ = Field::whole;
  int depth_ = 0;
  int array_depth_ = 0;  // Where the array that is being copied began, or 0.
  bool in_arguments_ = false;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

struct RecordParser::State {
  rapidjson::Reader reader;
  Record record;
  std::string array;
};

RecordParser::RecordParser() : state_(std::make_unique<State>()) {}
RecordParser::~RecordParser() = default;

const Record& RecordParser::record() const { return state_->record; }

RecordParser::Outcome RecordParser::parse(TextWindow& window) {
  constexpr unsigned kFlags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag;
  // An error in a \u escape is reported at its backslash, this far back at most.
  constexpr std::size_t kLookBack = 12;
  for (;;) {
    const std::string_view text = window.text();
    rapidjson::StringStream stream(text.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
    state_->record.clear();
    Collector collector(state_->record, state_->array);
    const rapidjson::ParseResult result = state_->reader.Parse<kFlags>(stream, collector);
    if (result.Code() == rapidjson::kParseErrorTermination) {
      throw InputError(
          "the value at byte {} nests deeper than the limit of {} levels; is it a profiler's trace?",
          window.offset(), kMaxNesting);
    }
    // Even a number that parsed may go on in the next block.
    const std::size_t reached = std::min(std::max(stream.Tell(), result.Offset()), text.size());
    const bool at_edge = reached + (result.IsError() ? kLookBack : 0) >= text.size();
    if (at_edge && window.load_more()) continue;
    window.advance(reached);
    if (!result.IsError()) return Outcome::whole;
    return at_edge ? Outcome::cut_short : Outcome::invalid;
  }
}

}  // namespace ampbench::timeline
