#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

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
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return -1;
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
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
