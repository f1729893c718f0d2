#include "harness/subjects/pytorch/workspace.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "harness/backend/loader/shared_library.h"
#include "harness/core/error.h"
#include "harness/measure/nvtx.h"
#include "harness/subjects/pytorch/agent_files.h"

namespace ampbench::pytorch {
namespace {

namespace fs = std::filesystem;

fs::path new_temporary_folder() {
  // A socket's path holds about 100 bytes, which a scheduler's TMPDIR can use up.
  const std::string wanted = environment("TMPDIR");
  std::string name =
      (wanted.starts_with('/') && wanted.size() < 70 && wanted.find(':') == std::string::npos ? wanted
                                                                                              : "/tmp") +
      "/ampbench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw Error("cannot make {}: {}; set TMPDIR", name, std::strerror(errno));
  return name;
}

void listen_at(const fs::path& path, int socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket, 64) != 0)
    throw Error("cannot listen at {}: {}; set TMPDIR", path.string(), std::strerror(errno));
}

}  // namespace

Workspace::Workspace(fs::path folder, fs::path set_aside)
    : folder_(folder.empty() ? new_temporary_folder() : std::move(folder)),
      set_aside_(set_aside.empty() ? folder_ / "set-aside" : std::move(set_aside)),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  // Under a name of its own, so that it hides no `ampbench` that the script imports.
  const fs::path package = folder_ / "_ampbench_agent";
  fs::create_directories(package);
  fs::create_directories(folder_ / "files");
  for (const auto& [name, text] : agent_files())
    write_file((name == "sitecustomize.py" ? folder_ : package) / name, text);
  listen_at(folder_ / "socket", listener_.get());
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(set_aside_, ignored);
  fs::remove_all(folder_, ignored);
}

void Workspace::prepare(Json settings) const {
  for (const char* what : {"saw-python", "saw-torch", "saw-step"}) fs::remove(folder_ / what);
  settings["set_aside"] = set_aside_.string();
  if (const fs::path library = module_folder() / "libampbench_nvtx.so"; fs::exists(library))
    settings["nvtx_library"] = library.string();
  settings["nvtx_colours"][""] = nvtx::kGrey;
  for (std::size_t i = 0; i < kPhaseCount; ++i)
    settings["nvtx_colours"][name_of(static_cast<Phase>(i))] = nvtx::kPhaseColours.at(i);
  write_file(folder_ / "settings.json", json_text(settings));
}

std::unique_ptr<Channel> Workspace::accept(int milliseconds) const {
  pollfd watched{listener_.get(), POLLIN, 0};
  if (poll(&watched, 1, milliseconds) <= 0) return nullptr;
  const int connection = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  return connection >= 0 ? std::make_unique<Channel>(connection) : nullptr;
}

bool Workspace::saw(std::string_view what) const { return fs::exists(folder_ / fmt::format("saw-{}", what)); }

std::vector<std::string> Workspace::files(std::string_view what) const {
  std::vector<std::string> paths;
  for (const fs::directory_entry& note : fs::directory_iterator(folder_ / "files")) {
    if (note.path().filename().string().starts_with(what)) paths.push_back(read_file(note.path(), 1 << 16));
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace ampbench::pytorch
