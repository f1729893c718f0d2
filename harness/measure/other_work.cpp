#include "harness/measure/other_work.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "harness/backend/nvml.h"
#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

cpu_set_t usable_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

double sum_of_fields(const std::vector<std::string>& fields, std::initializer_list<std::size_t> places) {
  double sum = 0;
  for (const std::size_t place : places)
    sum += place < fields.size() ? parse_number(fields[place]).value_or(0) : 0;
  return sum;
}

// Of the cores that we may use. What a hypervisor took from them counts too.
double busy_ticks() {
  constexpr std::size_t kUser = 1, kNice = 2, kSystem = 3, kSteal = 8;  // proc_stat(5)
  const cpu_set_t cores = usable_cores();
  double ticks = 0;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) {
    const std::vector<std::string> fields = split(line, ' ');
    const auto core = parse_number(fields[0].substr(3));
    if (core && CPU_ISSET(static_cast<std::size_t>(*core), &cores))
      ticks += sum_of_fields(fields, {kUser, kNice, kSystem, kSteal});
  }
  return ticks;
}

// Of a process and its descendants, with those that have ended.
double family_ticks(pid_t root) {
  // proc_pid_stat(5), counted from after the name, which may hold blanks.
  constexpr std::size_t kParent = 1, kUser = 11, kSystem = 12, kChildrenUser = 13, kChildrenSystem = 14;
  std::multimap<pid_t, pid_t> children;
  std::map<pid_t, double> ticks;
  std::error_code ignored;  // A process may end while we look.
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto number = parse_number(entry.path().filename().string());
    if (!number) continue;
    const auto process = static_cast<pid_t>(*number);
    const std::string line = system_field(entry.path() / "stat", "");
    const std::vector<std::string> fields = split(line.substr(line.rfind(')') + 1), ' ');
    children.emplace(static_cast<pid_t>(sum_of_fields(fields, {kParent})), process);
    ticks[process] = sum_of_fields(fields, {kUser, kSystem, kChildrenUser, kChildrenSystem});
  }
  double total = 0;
  for (std::vector<pid_t> family{root}; !family.empty();) {
    const pid_t process = family.back();
    family.pop_back();
    total += ticks[process];
    for (auto child = children.extract(process); child; child = children.extract(process))
      family.push_back(child.mapped());
  }
  return total;
}

double others_seconds(pid_t ours) {
  return (busy_ticks() - family_ticks(ours)) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

OtherWorkMeter::OtherWorkMeter(pid_t ours) : ours_(ours), others_at_start_s_(others_seconds(ours)) {}

void OtherWorkMeter::look_at(const DeviceInfo& device, int own_processes) {
  if (device.uuid.empty()) return;
  gpu_processes_ = std::max(gpu_processes_, Nvml(device.uuid).compute_processes() - own_processes);
}

std::optional<OtherWork> OtherWorkMeter::read() const {
  constexpr double kShortestSeconds = 0.25;  // The counters move by 10 ms.
  const double seconds = running_.milliseconds() / 1000;
  const cpu_set_t cores = usable_cores();
  OtherWork work{.of_cores = CPU_COUNT(&cores), .gpu_processes = gpu_processes_};
  if (seconds < kShortestSeconds) return gpu_processes_ > 0 ? std::optional(work) : std::nullopt;
  work.cores = std::clamp<double>((others_seconds(ours_) - others_at_start_s_) / seconds, 0, work.of_cores);
  return work;
}

}  // namespace ampbench
