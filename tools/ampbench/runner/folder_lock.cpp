#include "tools/ampbench/runner/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "harness/core/error.h"

namespace ampbench {
namespace {

bool is_still_at(const std::filesystem::path& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 && named.st_ino == opened.st_ino;
}

}  // namespace

// A file, since NFS keeps a lock on the folder itself to the node that took it.
FolderLock::FolderLock(const std::filesystem::path& folder)
    : path_(std::filesystem::absolute(folder) / ".ampbench.lock") {
  const auto unwritable = [&](const std::string& cause) {
    return InputError("cannot write to {}: {}; choose another --out", folder.string(), cause);
  };
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw unwritable(error.message());
  // Again if its last holder removed it between our open and our lock.
  do {
    file_.reset(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    if (file_.get() < 0) throw unwritable(std::strerror(errno));
    // Some network file systems have no locks. Only a lock that is held counts.
    if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      const std::string holder = system_field(path_, "held by");
      throw InputError("another run is writing to {}{}; choose another --out", folder.string(),
                       holder.empty() ? "" : " (" + holder + ")");
    }
  } while (!is_still_at(path_, file_.get()));
  // This also finds a full disk before anything is measured.
  if (!write_all(file_.get(), fmt::format("held by process {} on {}\n", getpid(), host_name()))) {
    const std::string cause = std::strerror(errno);
    unlink(path_.c_str());
    throw unwritable(cause);
  }
}

FolderLock::~FolderLock() { unlink(path_.c_str()); }

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace ampbench
