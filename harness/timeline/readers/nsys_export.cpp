#include <map>
#include <set>
#include <unordered_map>

#include "harness/core/error.h"
#include "harness/timeline/readers/cupti_copy.h"
#include "harness/timeline/readers/database.h"
#include "harness/timeline/readers/labels.h"
#include "harness/timeline/readers/nsys.h"
#include "harness/timeline/readers/nvprof.h"
#include "harness/timeline/readers/timeline_builder.h"

namespace ampbench::timeline {
namespace {

std::string_view memory_name(const Row& row, int column) {
  const std::int64_t kind = row.has(column) ? row.number(column) : -1;
  return kind == 0   ? "Pageable"
         : kind == 1 ? "Pinned"
         : kind == 2 ? "Device"
         : kind == 4 ? "Managed"
                     : "Unknown";
}

class NsysReader {
 public:
  explicit NsysReader(Database& database) : database_(database) {}

  Timeline read() {
    const bool cut_short = database_.is_cut_short();
    database_.scan("StringIds", {"id", "value"},
                   [&](const Row& row) { strings_.emplace(row.number(0), row.text(1)); });
    read_calls();
    read_ranges();
    read_work();
    read_devices();
    read_diagnostics();
    if (builder_.events() == 0 && cut_short)
      throw InputError("it is cut short before its first event; export the report again");
    if (builder_.events() == 0 && !database_.has_table("StringIds"))
      throw InputError("it is a SQLite database, but not from Nsight Systems; make one with nsys export");
    if (cut_short) builder_.note_cut_short("export");
    return builder_.finish(Origin::nsight_systems);
  }

 private:
  [[nodiscard]] std::string_view string(std::int64_t id) const {
    const auto found = strings_.find(id);
    return found == strings_.end() ? std::string_view("") : found->second;
  }

  // Every table is asked first for its start, end, global id and correlation.
  template <class Event>
  Event event_in(const Row& row) {
    Event event;
    event.start = row.number(0);
    event.end = row.number(1);
    event.process = builder_.process(row.number(2) >> 24 & 0xffffff);
    if (const auto id = static_cast<std::uint32_t>(row.number(3)); id != 0)
      event.correlation = Correlation{event.process} << 32 | id;
    return event;
  }

  HostEvent host_event_in(const Row& row) {
    auto event = event_in<HostEvent>(row);
    event.thread = builder_.thread(std::to_string(row.number(2) & 0xffff'ffff'ffff));
    return event;
  }

  void read_calls() {
    constexpr int kBacktrace = 67;  // Repeats a call.
    database_.scan("CUPTI_ACTIVITY_KIND_RUNTIME",
                   {"start", "end", "globalTid", "correlationId", "nameId", "eventClass"},
                   [&](const Row& row) {
                     if (row.number(5) == kBacktrace) return;
                     if (!row.has(0) || !row.has(1)) return builder_.leave_out();
                     HostEvent event = host_event_in(row);
                     event.kind = HostEvent::Kind::call;
                     event.name = builder_.text(without_versions(string(row.number(4))));
                     builder_.add(event);
                   });
  }

  // Marks, and the names of threads and domains, have no end.
  void read_ranges() {
    database_.scan("NVTX_EVENTS", {"start", "end", "globalTid", "", "text", "textId"}, [&](const Row& row) {
      if (!row.has(0) || !row.has(1)) return;
      const OperationLabel label = parse_operation_label(row.has(4) ? row.text(4) : string(row.number(5)));
      HostEvent event = host_event_in(row);
      event.name = builder_.text(label.name);
      event.shapes = builder_.text(label.shapes);
      builder_.add(event);
    });
  }

  // The table's own columns are numbered from 6.
  void read_work(GpuEvent::Kind kind, const std::string& table, std::vector<std::string> columns,
                 const std::function<void(const Row&, GpuEvent&)>& describe) {
    columns.insert(columns.begin(), {"start", "end", "globalPid", "correlationId", "deviceId", "streamId"});
    database_.scan("CUPTI_ACTIVITY_KIND_" + table, columns, [&](const Row& row) {
      if (!row.has(0) || !row.has(1)) return builder_.leave_out();
      auto event = event_in<GpuEvent>(row);
      event.kind = kind;
      event.device = static_cast<std::uint16_t>(row.number(4));
      event.stream = static_cast<std::uint32_t>(row.number(5));
      describe(row, event);
      builder_.add(event);
    });
  }

  void read_work() {
    using Kind = GpuEvent::Kind;
    read_work(Kind::kernel, "KERNEL", {"demangledName", "shortName"}, [&](const Row& row, GpuEvent& event) {
      event.name = builder_.text(string(row.number(row.has(6) ? 6 : 7)));
    });
    read_work(Kind::copy, "MEMCPY", {"copyKind", "srcKind", "dstKind", "bytes"},
              [&](const Row& row, GpuEvent& event) {
                event.bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(0, row.number(9)));
                describe_copy(builder_, event, row.number(6), memory_name(row, 7), memory_name(row, 8));
              });
    read_work(Kind::memset, "MEMSET", {},
              [&](const Row&, GpuEvent& event) { event.name = builder_.text("Memset"); });
    read_work(Kind::graph, "GRAPH_TRACE", {},
              [&](const Row&, GpuEvent& event) { event.name = builder_.text("CUDA graph"); });
  }

  // A kernel has CUDA's number for its card, which is not the system's where CUDA_VISIBLE_DEVICES is set or
  // the cards differ. On Windows the table also lists adapters that have no compute capability.
  void read_devices() {
    std::map<std::int64_t, Gpu> gpus;
    database_.scan(
        "TARGET_INFO_GPU", {"id", "name", "computeMajor", "computeMinor", "cuDevice"}, [&](const Row& row) {
          const int capability =
              10 * static_cast<std::uint8_t>(row.number(2)) + static_cast<std::uint8_t>(row.number(3));
          if (capability == 0 && row.has(2)) return;
          const auto device = static_cast<std::uint16_t>(row.number(row.has(4) ? 4 : 0));
          gpus.try_emplace(row.number(0),
                           Gpu{.device = device, .name = std::string(row.text(1)), .capability = capability});
        });
    database_.scan("TARGET_INFO_CUDA_DEVICE", {"gpuId", "cudaId", "pid"}, [&](const Row& row) {
      if (!row.has(0) || !gpus.contains(row.number(0))) return;
      Gpu gpu = gpus.at(row.number(0));
      gpu.device = static_cast<std::uint16_t>(row.number(1));
      if (row.has(2)) gpu.process = builder_.process(row.number(2));
      builder_.add(std::move(gpu));
    });
    for (auto& entry : gpus) builder_.add(std::move(entry.second));
  }

  // Every helper process gets a warning that it used no CUDA, so only those of the GPU's users are passed on.
  void read_diagnostics() {
    constexpr int kWarning = 2, kError = 3;
    std::set<std::uint16_t> users;
    for (const GpuEvent& event : builder_.unfinished().gpu) users.insert(event.process);
    database_.scan("DIAGNOSTIC_EVENT", {"severity", "globalPid", "text"}, [&](const Row& row) {
      const std::string_view text = row.text(2);
      const auto holds = [&](std::string_view part) { return text.find(part) != text.npos; };
      if ((row.number(0) != kWarning && row.number(0) != kError) || (!holds("CUDA") && !holds("CUPTI")))
        return;
      const std::int64_t pid = row.number(1) >> 24 & 0xffffff;
      if (pid != 0 && !users.empty() && !users.contains(builder_.process(pid))) return;
      builder_.pass_on(text);
      builder_.unfinished().lost_events |=
          holds("Not all") || holds("dropped") || holds("lost") || holds("not been started");
    });
  }

  Database& database_;
  TimelineBuilder builder_;
  std::unordered_map<std::int64_t, std::string> strings_;
};

}  // namespace

Timeline read_database(const std::filesystem::path& sqlite) {
  Database database(sqlite);
  return database.has_table("StringTable") ? read_nvprof(database) : NsysReader(database).read();
}

}  // namespace ampbench::timeline
