#include "harness/timeline/readers/kineto_events.h"

#include <limits>

#include "harness/timeline/readers/json_text.h"
#include "harness/timeline/readers/labels.h"

namespace ampbench::timeline {
namespace {

enum class Category { range, call, kernel, copy, memset, graph, frame, foreign, other };

// The rest is not work, or repeats the host's ranges on a GPU's row.
Category category_of(const Record& record) {
  const std::string_view name = record[Field::category];
  if (name == "cpu_op" || name == "user_annotation" || name == "Operator") return Category::range;
  if (name == "cuda_runtime" || name == "cuda_driver" || name == "Runtime") return Category::call;
  if (name == "kernel" || name == "Kernel") return Category::kernel;
  if (name == "gpu_memcpy" || name == "Memcpy") return Category::copy;
  if (name == "gpu_memset" || name == "Memset") return Category::memset;
  if (name == "gpu_graph") return Category::graph;
  if (name == "python_function") return Category::frame;
  if (name.starts_with("mtia_") || name.starts_with("privateuse1_") || name.starts_with("hpu_") ||
      name.starts_with("glow_"))
    return Category::foreign;
  // The autograd profiler, from before Kineto.
  return name.empty() && record[Field::pid] == "CPU functions" ? Category::range : Category::other;
}

// 0 where the text is no such number.
template <class Number>
Number number_in(std::string_view text) {
  const std::int64_t value = parse_integer(text).value_or(0);
  const bool fits = value > 0 && static_cast<std::uint64_t>(value) <= std::numeric_limits<Number>::max();
  return fits ? static_cast<Number>(value) : 0;
}

TextId list_text(TimelineBuilder& builder, std::string_view json) {
  if (!json.starts_with('[')) return 0;
  if (json.find(".0") == json.npos) return builder.text(json);
  // A script that rewrote the file may have made each extent a float.
  std::string whole;
  for (const char letter : json) {
    if ((letter == ',' || letter == ']') && whole.ends_with(".0")) whole.resize(whole.size() - 2);
    whole += letter;
  }
  return builder.text(whole);
}

std::uint32_t thread_of(TimelineBuilder& builder, const Record& record) {
  return builder.thread(std::string(record[Field::pid]) + ' ' + std::string(record[Field::tid]));
}

// Only what could be a place to look: a module, or a function that is not PyTorch's own. Its folders are
// dropped, since they are named after users.
void add_frame(TimelineBuilder& builder, const Record& record) {
  constexpr Nanos kShortest = 50'000;
  const auto duration = parse_microseconds(record[Field::duration]);
  std::string_view name = record[Field::name];
  if (duration.value_or(0) < kShortest || name.starts_with('<') || name.starts_with("torch/") ||
      name.find("/torch/") != name.npos || name.starts_with("contextlib.py"))
    return;
  const auto start = parse_microseconds(record[Field::start]);
  name.remove_prefix(name.find_last_of("/\\") + 1);
  if (start)
    builder.add_frame({.start = *start,
                       .end = *start + *duration,
                       .name = builder.text(name),
                       .thread = thread_of(builder, record)});
}

HostEvent host_event_of(TimelineBuilder& builder, const Record& record, Category category) {
  HostEvent event;
  event.thread = thread_of(builder, record);
  if (category == Category::call) {
    event.kind = HostEvent::Kind::call;
    event.name = builder.text(without_versions(record[Field::name]));
    return event;
  }
  event.name = builder.text(record[Field::name]);
  event.shapes = list_text(builder, record[Field::shapes]);
  event.types = list_text(builder, record[Field::types]);
  event.strides = list_text(builder, record[Field::strides]);
  event.values = list_text(builder, record[Field::values]);
  return event;
}

GpuEvent gpu_event_of(TimelineBuilder& builder, const Record& record, Category category) {
  const std::string_view name = record[Field::name];
  GpuEvent event;
  event.name = builder.text(name);
  event.device = number_in<std::uint16_t>(record[record.has(Field::device) ? Field::device : Field::pid]);
  std::string_view stream = record[record.has(Field::stream) ? Field::stream : Field::tid];
  if (stream.starts_with("stream ")) stream.remove_prefix(7);
  event.stream = number_in<std::uint32_t>(stream);
  if (category == Category::memset) event.kind = GpuEvent::Kind::memset;
  if (category == Category::graph) event.kind = GpuEvent::Kind::graph;
  if (category != Category::copy) return event;

  event.kind = GpuEvent::Kind::copy;
  event.bytes = number_in<std::uint64_t>(record[Field::bytes]);
  const std::string_view way = record.has(Field::direction) ? record[Field::direction] : name;
  const auto holds = [](std::string_view text, std::string_view part) {
    return text.find(part) != text.npos;
  };
  if (holds(way, "HtoD")) event.direction = GpuEvent::Direction::to_device;
  if (holds(way, "DtoH")) event.direction = GpuEvent::Direction::to_host;
  event.pageable = record.has(Field::pageable) ? record[Field::pageable] == "true" : holds(name, "Pageable");
  return event;
}

}  // namespace

void add_kineto_event(TimelineBuilder& builder, KinetoProcesses& processes, const Record& record,
                      bool whole) {
  const Category category = category_of(record);
  if (category == Category::frame) return add_frame(builder, record);
  if (category == Category::foreign) ++builder.unfinished().foreign_events;
  if (category == Category::other || category == Category::foreign) {
    if (!whole && !record.has(Field::category)) builder.leave_out();
    return;
  }
  if (record[Field::phase] != "X" && (whole || record.has(Field::phase))) return;

  const auto start = parse_microseconds(record[Field::start]);
  const auto duration = parse_microseconds(record[Field::duration]);
  // Kineto's own slips, such as a bandwidth of `inf` or a Windows path, come after the fields that matter.
  const bool enough = whole || (record.has(Field::name) && record.has(Field::tid) &&
                                (category == Category::range || record.has(Field::correlation)));
  if (!start || !duration || !enough) return builder.leave_out();

  const auto add = [&](auto event) {
    event.start = *start;
    event.end = *start + *duration;
    event.correlation = number_in<Correlation>(record[Field::correlation]);
    event.process = record.has(Field::process)
                        ? builder.process(number_in<std::uint16_t>(record[Field::process]))
                        : processes.row_of(builder, record);
    builder.add(event);
  };
  if (category == Category::range || category == Category::call) {
    add(host_event_of(builder, record, category));
  } else {
    add(gpu_event_of(builder, record, category));
  }
}

std::string_view other_framework(const Record& record) {
  for (const std::string_view text : {record[Field::name], record[Field::label], record[Field::category]}) {
    const auto holds = [&](std::string_view part) { return text.find(part) != text.npos; };
    if (holds("PjitFunction") || text.starts_with("jit_") || text.starts_with("jit(") || holds("PjRt"))
      return "JAX";
    if (holds("MXNET") || holds("MXNet") || text == "cpu/0" || text == "gpu/0") return "MXNet";
    if (holds("/job:") || holds("EagerExecute") || holds("TFE_") || holds("TensorFlow") ||
        text.starts_with("tf_"))
      return "TensorFlow";
    if (holds("/host:CPU") || holds("/device:")) return kXlaProfiler;
  }
  return "";
}

void add_kineto_device(TimelineBuilder& builder, const Record& record) {
  const std::string name(record[Field::name]);
  if (name.empty() && !record.has(Field::id)) return;
  // AMD's cards state a compute capability too, which means something else.
  const bool amd =
      name.starts_with("AMD") || name.find("Radeon") != name.npos || name.find("Instinct") != name.npos;
  const int capability =
      10 * number_in<std::uint8_t>(record[Field::major]) + number_in<std::uint8_t>(record[Field::minor]);
  builder.add(Gpu{.device = number_in<std::uint16_t>(record[Field::id]),
                  .name = name,
                  .capability = amd ? 0 : capability});
}

}  // namespace ampbench::timeline
