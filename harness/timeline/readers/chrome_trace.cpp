#include "harness/timeline/readers/chrome_trace.h"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "harness/core/text.h"
#include "harness/timeline/readers/rapidjson_library.h"

namespace ampbench::timeline {
namespace {

// A viewer's row. Perfetto treats a pid or tid of 0 as the system's, and a tid as unique across pids.
struct Track {
  std::uint32_t pid = 0;
  std::uint64_t tid = 0;
};

const char* chrome_category(GpuEvent::Kind kind) {
  using enum GpuEvent::Kind;
  if (kind == kernel) return "kernel";
  if (kind == copy) return "gpu_memcpy";
  return kind == graph ? "gpu_graph" : "gpu_memset";
}

const char* chrome_direction(GpuEvent::Direction direction) {
  if (direction == GpuEvent::Direction::to_device) return "HtoD";
  return direction == GpuEvent::Direction::to_host ? "DtoH" : "other";
}

class ChromeWriter {
 public:
  explicit ChromeWriter(const Timeline& timeline) : timeline_(timeline) {}

  std::string write() {
    json_.StartObject();
    write_header();
    open_list("traceEvents");
    for (const HostEvent& event : timeline_.host) write_host(event);
    for (const GpuEvent& event : timeline_.gpu) write_gpu(event);
    json_.EndArray();
    end_line();
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  static constexpr std::uint32_t kFirstGpuPid = 100'000, kFirstTid = 200'000;
  enum class ArrowEnd { tail, head };

  void open_list(const char* key) {
    json_.Key(key);
    json_.StartArray();
  }
  void open_object(const char* key) {
    json_.Key(key);
    json_.StartObject();
  }
  // Closes an object, so that each event has a line of its own.
  void end_line() {
    json_.EndObject();
    buffer_.Put('\n');
  }

  // A kernel's or a layer's name need not be valid UTF-8.
  void put_text(const char* key, std::string_view text) {
    json_.Key(key);
    json_.String(printable(text).c_str());
  }
  void put_number(const char* key, std::uint64_t number) {
    json_.Key(key);
    json_.Uint64(number);
  }
  // In microseconds, digit for digit: a double would lose the nanoseconds.
  void put_time(const char* key, Nanos time) {
    const std::string digits = fmt::format("{}.{:03}", time / 1000, time % 1000);
    json_.Key(key);
    json_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
  }
  // The timeline holds these as JSON already.
  void put_list(const char* key, TextId list) {
    if (list == 0) return;
    const std::string& text = timeline_.texts[list];
    json_.Key(key);
    json_.RawValue(text.data(), text.size(), rapidjson::kArrayType);
  }
  void put_track(Track row) {
    put_number("pid", row.pid);
    put_number("tid", row.tid);
  }

  // Before the events, so that a file that is cut short keeps it.
  void write_header() {
    open_object("ampbench");
    put_number("format", kChromeTraceFormat);
    end_line();

    open_list("ampbenchWarnings");
    for (const std::string& warning : timeline_.warnings) {
      json_.StartObject();
      put_text("warning", warning);
      end_line();
    }
    json_.EndArray();

    open_list("deviceProperties");
    for (const Gpu& gpu : timeline_.gpus) {
      json_.StartObject();
      put_number("id", gpu.device);
      put_number("computeMajor", gpu.capability / 10);
      put_number("computeMinor", gpu.capability % 10);
      put_text("name", gpu.name);
      end_line();
    }
    json_.EndArray();
  }

  void write_name(std::string_view of, Track row, const std::string& name) {
    json_.StartObject();
    put_text("ph", "M");
    put_text("name", of);
    put_track(row);
    open_object("args");
    put_text("name", name);
    json_.EndObject();
    end_line();
  }

  // Names a row when it is first used, so it must not be called inside an event.
  Track track(std::uint32_t pid, std::string_view kind, std::uint32_t number) {
    const auto [entry, is_new] =
        tids_.try_emplace(std::uint64_t{pid} << 32 | number, kFirstTid + tids_.size());
    const Track row{.pid = pid, .tid = entry->second};
    if (is_new && named_pids_.insert(pid).second) write_name("process_name", row, process_name(pid));
    if (is_new) write_name("thread_name", row, fmt::format("{} {}", kind, number));
    return row;
  }
  Track track(const HostEvent& event) { return track(event.process + 1U, "Thread", event.thread); }

  [[nodiscard]] std::string process_name(std::uint32_t pid) const {
    if (pid < kFirstGpuPid) return pid == 1 ? "CPU" : fmt::format("CPU process {}", pid - 1);
    for (const Gpu& gpu : timeline_.gpus)
      if (gpu.device == pid - kFirstGpuPid) return fmt::format("GPU {}: {}", gpu.device, gpu.name);
    return fmt::format("GPU {}", pid - kFirstGpuPid);
  }

  // Leaves "args" open.
  template <class Event>
  void open_slice(const Event& event, std::string_view category, Track row) {
    json_.StartObject();
    put_text("ph", "X");
    put_text("cat", category);
    put_text("name", timeline_.texts[event.name]);
    put_track(row);
    put_time("ts", event.start);
    put_time("dur", event.end - event.start);
    open_object("args");
    put_number("process", event.process);
    if (event.correlation != 0) put_number("correlation", event.correlation);
  }
  void close_slice() {
    json_.EndObject();
    end_line();
  }

  void write_host(const HostEvent& event) {
    const bool is_call = event.kind == HostEvent::Kind::call;
    if (is_call && event.correlation != 0) launches_.try_emplace(event.correlation, &event);
    open_slice(event, is_call ? "cuda_runtime" : "cpu_op", track(event));
    put_list("Input Dims", event.shapes);
    put_list("Input type", event.types);
    put_list("Input Strides", event.strides);
    put_list("Concrete Inputs", event.values);
    close_slice();
  }

  void write_gpu(const GpuEvent& event) {
    const Track row = track(kFirstGpuPid + event.device, "Stream", event.stream);
    open_slice(event, chrome_category(event.kind), row);
    put_number("device", event.device);
    put_number("stream", event.stream);
    if (event.kind == GpuEvent::Kind::copy) {
      put_text("direction", chrome_direction(event.direction));
      json_.Key("pageable");
      json_.Bool(event.pageable);
    }
    close_slice();

    const auto launch = launches_.find(event.correlation);
    if (launch == launches_.end()) return;
    ++arrows_;  // Not the correlation, which a graph's kernels share.
    write_arrow_end(ArrowEnd::tail, track(*launch->second), launch->second->start);
    write_arrow_end(ArrowEnd::head, row, event.start);
  }

  void write_arrow_end(ArrowEnd end, Track row, Nanos time) {
    json_.StartObject();
    put_text("ph", end == ArrowEnd::tail ? "s" : "f");
    if (end == ArrowEnd::head) put_text("bp", "e");  // It binds to the enclosing slice, and not the next.
    put_text("cat", "launch");
    put_text("name", "launch");
    put_number("id", arrows_);
    put_track(row);
    put_time("ts", time);
    end_line();
  }

  const Timeline& timeline_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> json_{buffer_};
  std::unordered_map<std::uint64_t, std::uint64_t> tids_;
  std::set<std::uint32_t> named_pids_;
  std::unordered_map<Correlation, const HostEvent*> launches_;
  std::size_t arrows_ = 0;
};

}  // namespace

std::string chrome_trace(const Timeline& timeline) { return ChromeWriter(timeline).write(); }

}  // namespace ampbench::timeline
