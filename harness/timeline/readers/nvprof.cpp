#include "harness/timeline/readers/nvprof.h"

#include <cxxabi.h>

#include <cstring>

#include "harness/core/error.h"
#include "harness/timeline/readers/cupti_copy.h"
#include "harness/timeline/readers/labels.h"

namespace ampbench::timeline {
namespace {

// nvprof keeps only the number that cupti_runtime_cbid.h gives a call. These are the ones that matter here.
std::string_view runtime_call(std::int64_t number) {
  static const std::map<std::int64_t, std::string_view> names{{13, "cudaLaunch"},
                                                              {20, "cudaMalloc"},
                                                              {22, "cudaFree"},
                                                              {25, "cudaMallocHost"},
                                                              {26, "cudaFreeHost"},
                                                              {27, "cudaHostAlloc"},
                                                              {31, "cudaMemcpy"},
                                                              {41, "cudaMemcpyAsync"},
                                                              {126, "cudaThreadSynchronize"},
                                                              {131, "cudaStreamSynchronize"},
                                                              {137, "cudaEventSynchronize"},
                                                              {165, "cudaDeviceSynchronize"},
                                                              {211, "cudaLaunchKernel"},
                                                              {213, "cudaLaunch"},
                                                              {214, "cudaLaunchKernel"},
                                                              {215, "cudaMemcpy"},
                                                              {225, "cudaMemcpyAsync"},
                                                              {239, "cudaStreamSynchronize"},
                                                              {311, "cudaGraphLaunch"}};
  const auto found = names.find(number);
  return found != names.end() ? found->second : "CUDA call";
}

std::string_view cupti_memory(std::int64_t kind) {
  return kind == 1   ? "Pageable"
         : kind == 2 ? "Pinned"
         : kind == 3 ? "Device"
         : kind == 5 ? "Managed"
                     : "Unknown";
}

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

class NvprofReader {
 public:
  explicit NvprofReader(Database& database) : database_(database) {}

  Timeline read() {
    database_.scan("StringTable", {"_id_", "value"},
                   [&](const Row& row) { strings_.emplace(row.number(0), row.text(1)); });
    read_calls("RUNTIME", runtime_call);
    read_calls("DRIVER", [](std::int64_t /*number*/) { return std::string_view("CUDA call"); });
    read_markers();
    read_work();
    database_.scan("CUPTI_ACTIVITY_KIND_DEVICE",
                   {"id", "name", "computeCapabilityMajor", "computeCapabilityMinor"}, [&](const Row& row) {
                     builder_.add(Gpu{.device = static_cast<std::uint16_t>(row.number(0)),
                                      .name = strings_[row.number(1)],
                                      .capability = 10 * static_cast<std::uint8_t>(row.number(2)) +
                                                    static_cast<std::uint8_t>(row.number(3))});
                   });
    if (builder_.events() == 0)
      throw InputError("it is nvprof's, but has no events; record again, and let the program exit by itself");
    if (database_.is_cut_short()) builder_.note_cut_short("database");
    return builder_.finish(Origin::nvprof);
  }

 private:
  std::uint32_t thread(std::uint32_t id) { return builder_.thread(std::to_string(id)); }

  void read_calls(const std::string& table, std::string_view (*name_of_call)(std::int64_t)) {
    database_.scan("CUPTI_ACTIVITY_KIND_" + table, {"start", "end", "correlationId", "cbid", "threadId"},
                   [&](const Row& row) {
                     builder_.add(HostEvent{.start = row.number(0),
                                            .end = row.number(1),
                                            .correlation = static_cast<std::uint32_t>(row.number(2)),
                                            .name = builder_.text(name_of_call(row.number(3))),
                                            .thread = thread(static_cast<std::uint32_t>(row.number(4))),
                                            .kind = HostEvent::Kind::call});
                   });
  }

  // A range is two rows with one id. Its object is a process's number and then a thread's.
  void read_markers() {
    constexpr std::int64_t kStart = 2, kEnd = 4;
    std::unordered_map<std::int64_t, HostEvent> open;
    database_.scan(
        "CUPTI_ACTIVITY_KIND_MARKER", {"flags", "id", "timestamp", "name", "objectId"}, [&](const Row& row) {
          if ((row.number(0) & kStart) != 0) {
            const std::string& text = strings_[row.number(3)];
            if (text.starts_with("{'")) return;  // PyProf's notes, which hold the Python stack.
            std::uint32_t id = 0;
            if (const std::string_view object = row.text(4); object.size() >= 8)
              std::memcpy(&id, &object[4], sizeof id);
            const OperationLabel label = parse_operation_label(text);
            open[row.number(1)] = {.start = row.number(2),
                                   .name = builder_.text(label.name),
                                   .shapes = builder_.text(label.shapes),
                                   .thread = thread(id)};
          } else if (auto range = open.extract(row.number(1)); range && (row.number(0) & kEnd) != 0) {
            range.mapped().end = row.number(2);
            builder_.add(range.mapped());
          }
        });
  }

  void read_work() {
    const std::vector<std::string> columns{"start", "end",      "correlationId", "deviceId", "streamId",
                                           "name",  "copyKind", "srcKind",       "dstKind",  "bytes"};
    using enum GpuEvent::Kind;
    for (const auto& table : {std::pair("CONCURRENT_KERNEL", kernel),
                              {"KERNEL", kernel},
                              {"MEMCPY", copy},
                              {"MEMCPY2", copy},
                              {"MEMSET", memset}}) {
      database_.scan(std::string("CUPTI_ACTIVITY_KIND_") + table.first, columns, [&](const Row& row) {
        GpuEvent event{.start = row.number(0),
                       .end = row.number(1),
                       .correlation = static_cast<std::uint32_t>(row.number(2)),
                       .stream = static_cast<std::uint32_t>(row.number(4)),
                       .device = static_cast<std::uint16_t>(row.number(3)),
                       .kind = table.second};
        if (event.kind == copy) {
          describe_copy(builder_, event, row.number(6), cupti_memory(row.number(7)),
                        cupti_memory(row.number(8)));
          event.bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(0, row.number(9)));
        } else {
          event.name = event.kind == kernel ? kernel_name(row.number(5)) : builder_.text("Memset");
        }
        builder_.add(event);
      });
    }
  }

  TextId kernel_name(std::int64_t string) {
    const auto [entry, is_new] = kernel_names_.try_emplace(string);
    if (is_new) entry->second = builder_.text(demangled(strings_[string]));
    return entry->second;
  }

  Database& database_;
  TimelineBuilder builder_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::unordered_map<std::int64_t, TextId> kernel_names_;
};

}  // namespace

Timeline read_nvprof(Database& database) { return NvprofReader(database).read(); }

}  // namespace ampbench::timeline
