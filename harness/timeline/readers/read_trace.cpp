#include "harness/timeline/readers/read_trace.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/archive.h"
#include "harness/timeline/readers/kineto.h"
#include "harness/timeline/readers/kineto_events.h"
#include "harness/timeline/readers/nsys.h"
#include "harness/timeline/readers/scratch_folder.h"
#include "harness/timeline/readers/stream.h"
#include "harness/timeline/readers/trace_limits.h"

namespace ampbench::timeline {
namespace {

namespace fs = std::filesystem;

// Empty where the file may yet be an archive, or compressed.
std::optional<Timeline> read_unpacked(const fs::path& path) {
  TextWindow window(path);
  const std::string_view head = window.text();
  if (head.empty()) throw InputError("it is empty; record the trace again");

  const bool is_database = head.starts_with("SQLite format 3");
  if (is_database || head.starts_with("NVIDIA Tegra Profiler Report")) {
    if (window.is_plain_file()) return is_database ? read_database(path) : read_nsys_report(path);
    return std::nullopt;
  }
  // An XPlane is a protocol buffer, which has no signature but its planes' names.
  const bool is_xplane = head.starts_with('\n') && head.substr(0, 32).find_first_of('\x12') != head.npos &&
                         (head.find("/host:") != head.npos || head.find("/device:") != head.npos);
  if (is_xplane || path.string().ends_with(".xplane.pb")) refuse_other_framework(kXlaProfiler);
  if (head.starts_with("\xef\xbb\xbf")) window.advance(3);
  if (const int first = window.peek(); first == '{' || first == '[') return read_kineto(window);
  // A report's header is not documented, and may change.
  if (path.extension() == ".nsys-rep" || path.extension() == ".qdrep") return read_nsys_report(path);
  return std::nullopt;
}

[[noreturn]] void throw_not_a_trace() {
  throw InputError(
      "it is not a trace; give the JSON file of PyTorch's export_chrome_trace, Nsight Systems' "
      ".nsys-rep or .sqlite file, or nvprof's database");
}

// A file in a folder or an archive, which may be compressed in its turn.
Timeline read_one(const fs::path& path) {
  if (auto timeline = read_unpacked(path)) return std::move(*timeline);
  const ScratchFolder folder;
  Archive archive(path);
  const auto any = [](const std::string&) { return true; };
  if (!archive.unpack_next(folder.path() / "first", any)) throw_not_a_trace();
  if (archive.unpack_next(folder.path() / "second", any))
    throw InputError("it is an archive of several files; name it by itself");
  if (auto timeline = read_unpacked(folder.path() / "first")) return std::move(*timeline);
  throw_not_a_trace();
}

// Logs, notes and macOS's ._ files lie beside traces, and are no fault.
bool may_be_a_trace(const fs::path& name) {
  if (name.filename().string().starts_with('.') || name.filename() == "explain.json") return false;
  constexpr std::array kEndings{".json",   ".gz",       ".zst",   ".xz",     ".bz2",
                                ".sqlite", ".nsys-rep", ".qdrep", ".zip",    ".sqlite3",
                                ".db",     ".sql",      ".nvvp",  ".nvprof", ".pb"};
  return std::ranges::count(kEndings, name.extension().string()) > 0;
}

struct Member {
  std::string name;
  fs::path path;
};

// A report of Nsight Systems and its export are one trace.
void drop_exported_reports(std::vector<Member>& members) {
  std::set<fs::path> names;
  for (const Member& member : members) names.insert(member.name);
  std::erase_if(members, [&](const Member& member) {
    return member.name.ends_with(".nsys-rep") &&
           names.contains(fs::path(member.name).replace_extension(".sqlite"));
  });
}

// Each thread holds one timeline at a time, which bounds the memory.
std::vector<std::string> read_members(std::vector<Member> members, const TraceVisitor& visit) {
  drop_exported_reports(members);
  const std::size_t count = members.size();
  std::atomic<std::size_t> taken = 0;
  std::mutex mutex;
  std::vector<std::string> faults;
  const auto work = [&] {
    for (std::size_t next = taken++; next < count; next = taken++) {
      try {
        visit(members[next].name, read_one(members[next].path));
      } catch (const InputError& error) {
        const std::scoped_lock lock(mutex);
        faults.push_back(members[next].name + ": " + error.what());
      }
    }
  };
  constexpr unsigned kMostWorkers = 4;
  std::vector<std::future<void>> workers(std::clamp(std::thread::hardware_concurrency(), 1U, kMostWorkers));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  std::ranges::sort(faults);
  if (count == 0)
    throw InputError("it holds no traces; give a folder or an archive of .json, .json.gz or .sqlite files");
  if (faults.size() == count) throw InputError("{}", faults[0]);
  return faults;
}

std::vector<std::string> read_folder(const fs::path& folder, const TraceVisitor& visit) {
  std::vector<Member> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (entry.depth() >= 2) entry.disable_recursion_pending();
    std::error_code ignored;
    const fs::path& file = entry->path();
    if (entry->is_regular_file(ignored) && may_be_a_trace(file))
      files.push_back({.name = file.lexically_relative(folder).string(), .path = file});
  }
  if (error) throw InputError("{}; check the path", error.message());
  return read_members(std::move(files), visit);
}

std::vector<std::string> read_packed(const fs::path& path, const TraceVisitor& visit) {
  const ScratchFolder folder;
  Archive archive(path);
  std::vector<Member> members;
  const auto is_wanted = [](const std::string& name) {
    return may_be_a_trace(name) || name.ends_with("-wal");
  };
  for (;;) {
    const fs::path target = folder.path() / std::to_string(members.size());  // Never a name of the archive's.
    const auto name = archive.unpack_next(target, is_wanted);
    if (!name) break;
    members.push_back({.name = *name, .path = target});
  }
  if (!archive.has_named_files()) {
    auto timeline = members.empty() ? std::nullopt : read_unpacked(members[0].path);
    if (!timeline) throw_not_a_trace();
    visit("", std::move(*timeline));
    return {};
  }
  for (const Member& database : members) {
    const auto log = std::ranges::find(members, database.name + "-wal", &Member::name);
    if (log != members.end()) fs::rename(log->path, database.path.string() + "-wal");
  }
  std::erase_if(members, [](const Member& member) { return member.name.ends_with("-wal"); });
  return read_members(std::move(members), visit);
}

std::vector<std::string> read_file_of_traces(const fs::path& path, const TraceVisitor& visit) {
  auto timeline = read_unpacked(path);
  if (!timeline) return read_packed(path, visit);
  visit("", std::move(*timeline));
  return {};
}

}  // namespace

std::vector<std::string> read_traces(const fs::path& path, const TraceVisitor& visit) {
  try {
    std::error_code ignored;
    if (path != "-" && fs::is_directory(path, ignored)) return read_folder(path, visit);
    if (!is_a_stream(path)) return read_file_of_traces(path, visit);
    const ScratchFolder folder;
    save_stream(path, folder.path() / "input");
    return read_file_of_traces(folder.path() / "input", visit);
  } catch (const InputError& error) {
    throw InputError("cannot read {}: {}", path == "-" ? "standard input" : path.string(), error.what());
  }
}

Timeline read_trace(const fs::path& path) {
  std::mutex mutex;
  std::optional<std::pair<std::string, Timeline>> last;
  std::size_t count = 0;
  const std::vector<std::string> faults = read_traces(path, [&](const std::string& name, Timeline timeline) {
    const std::scoped_lock lock(mutex);
    ++count;
    if (!last || name > last->first) last.emplace(name, std::move(timeline));
  });
  Timeline timeline = std::move(last.value().second);
  if (count > 1)
    timeline.warnings.push_back(fmt::format("of {} traces, only the last by name was read", count));
  for (const std::string& fault : faults) timeline.warnings.push_back("left out " + printable(fault));
  return timeline;
}

}  // namespace ampbench::timeline
