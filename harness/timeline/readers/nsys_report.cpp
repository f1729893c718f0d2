#include <unistd.h>

#include <vector>

#include "harness/core/child.h"
#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/nsys.h"
#include "harness/timeline/readers/scratch_folder.h"

namespace ampbench::timeline {
namespace {

std::string path_word(const std::filesystem::path& path) {
  return shell_word(path.string().starts_with('-') ? "./" + path.string() : path.string());
}

// Its status from waitpid, or -1 where it cannot be started. What it prints may name the report's host.
int run_quietly(std::vector<std::string> words) {
  try {
    return Child({.command = std::move(words),
                  .descriptors = {{STDIN_FILENO, Launch::kNowhere},
                                  {STDOUT_FILENO, Launch::kNowhere},
                                  {STDERR_FILENO, Launch::kNowhere}}})
        .wait();
  } catch (const CannotStart&) {
    return -1;
  }
}

}  // namespace

Timeline read_nsys_report(const std::filesystem::path& report) {
  const ScratchFolder folder;
  const std::filesystem::path sqlite = folder.path() / "export.sqlite";
  const int status = run_quietly({"nsys", "export", "--type", "sqlite", "--output", sqlite.string(),
                                  std::filesystem::absolute(report).string()});
  if (status == 0 && std::filesystem::exists(sqlite)) return read_database(sqlite);

  auto output = report;
  output = output.extension() == ".sqlite" ? output += ".sqlite" : output.replace_extension(".sqlite");
  const std::string command =
      fmt::format("nsys export --type sqlite --output {} {}", path_word(output), path_word(report));
  if (status == -1)
    throw InputError("a report needs nsys, which is not on PATH; where it is installed, run: {}", command);
  throw InputError("nsys could not export it, and may be older than the report; to see why, run: {}",
                   command);
}

}  // namespace ampbench::timeline
