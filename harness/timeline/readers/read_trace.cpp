#include "harness/timeline/readers/read_trace.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "harness/core/error.h"
#include "harness/timeline/readers/archive.h"
#include "harness/timeline/readers/kineto.h"
#include "harness/timeline/readers/kineto_events.h"
#include "harness/timeline/readers/nsys.h"
#include "harness/timeline/readers/scratch_folder.h"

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
    if (fs::is_regular_file(path)) return std::nullopt;
    throw InputError("Nsight Systems' files cannot be read from a pipe; save it as a file");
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

Timeline read_one(const fs::path& path) {
  if (auto timeline = read_unpacked(path)) return std::move(*timeline);
  if (!fs::is_regular_file(path)) throw_not_a_trace();
  const ScratchFolder folder;
  Archive archive(path);
  if (!archive.unpack_next(folder.path() / "first")) throw_not_a_trace();
  if (archive.unpack_next(folder.path() / "second"))
    throw InputError("it holds several files; unpack it, and name one trace");
  if (auto timeline = read_unpacked(folder.path() / "first")) return std::move(*timeline);
  throw_not_a_trace();
}

// Logs, notes and macOS's ._ files lie beside traces, and are no fault.
bool may_be_a_trace(const fs::path& name) {
  if (name.filename().string().starts_with('.') || name.filename() == "explain.json") return false;
  constexpr std::array kEndings{".json",     ".gz",    ".zst", ".xz",   ".bz2",    ".sqlite",
                                ".nsys-rep", ".qdrep", ".sql", ".nvvp", ".nvprof", ".pb"};
  return std::ranges::count(kEndings, name.extension().string()) > 0;
}

struct Member {
  std::string name;
  fs::path path;
  bool is_scratch = false;
};

// Each worker holds one timeline at a time, which bounds the memory.
std::vector<std::string> read_members(const std::function<std::optional<Member>()>& next,
                                      const TraceVisitor& visit) {
  std::mutex mutex;
  std::vector<std::string> faults;
  std::size_t count = 0;
  const auto take = [&] {
    const std::scoped_lock lock(mutex);
    auto member = next();
    count += member ? 1 : 0;
    return member;
  };
  const auto work = [&] {
    while (const auto member = take()) {
      try {
        visit(member->name, read_one(member->path));
      } catch (const InputError& error) {
        const std::scoped_lock lock(mutex);
        faults.push_back(member->name + ": " + error.what());
      }
      if (member->is_scratch) fs::remove(member->path);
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
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (entry.depth() >= 2) entry.disable_recursion_pending();
    std::error_code ignored;
    const fs::path& file = entry->path();
    const bool has_export =
        file.extension() == ".nsys-rep" && fs::exists(fs::path(file).replace_extension(".sqlite"), ignored);
    if (entry->is_regular_file(ignored) && may_be_a_trace(file) && !has_export) files.push_back(file);
  }
  if (error) throw InputError("{}; check the path", error.message());
  auto file = files.begin();
  return read_members(
      [&]() -> std::optional<Member> {
        if (file == files.end()) return std::nullopt;
        const fs::path& path = *file++;
        return Member{.name = path.lexically_relative(folder).string(), .path = path};
      },
      visit);
}

std::vector<std::string> read_packed(const fs::path& path, const TraceVisitor& visit) {
  if (!fs::is_regular_file(path)) throw_not_a_trace();
  const ScratchFolder folder;
  Archive archive(path);
  std::size_t count = 0;
  const auto next_target = [&] {
    return folder.path() / std::to_string(count);
  };  // Never a name of the archive's.
  std::optional<std::string> first = archive.unpack_next(next_target());
  if (!first) throw_not_a_trace();
  if (archive.is_only_compressed()) {
    const auto timeline = read_unpacked(next_target());
    if (!timeline) throw_not_a_trace();
    visit("", *timeline);
    return {};
  }
  return read_members(
      [&]() -> std::optional<Member> {
        for (;;) {
          const auto name = first ? std::exchange(first, std::nullopt) : archive.unpack_next(next_target());
          if (!name) return std::nullopt;
          if (!may_be_a_trace(*name)) continue;
          Member member{.name = *name, .path = next_target(), .is_scratch = true};
          ++count;
          return member;
        }
      },
      visit);
}

template <class Read>
auto naming_the_file(const fs::path& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("cannot read {}: {}", path.string(), error.what());
  }
}

}  // namespace

Timeline read_trace(const fs::path& path) {
  return naming_the_file(path, [&] { return read_one(path); });
}

std::vector<std::string> read_traces(const fs::path& path, const TraceVisitor& visit) {
  return naming_the_file(path, [&]() -> std::vector<std::string> {
    if (std::error_code ignored; fs::is_directory(path, ignored)) return read_folder(path, visit);
    const auto timeline = read_unpacked(path);
    if (!timeline) return read_packed(path, visit);
    visit("", *timeline);
    return {};
  });
}

}  // namespace ampbench::timeline
