#include "harness/core/files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {

void FileDescriptor::reset(int descriptor) {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = descriptor;
}

void refuse_if_over(const std::filesystem::path& path, std::uintmax_t bytes, std::size_t limit) {
  if (bytes > limit) {
    throw InputError("{} is over the limit of {}; is it the right file?", path.string(),
                     human_bytes(static_cast<double>(limit)));
  }
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::error_code no_size;  // As a pipe has none.
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size)
    refuse_if_over(path, size, limit);
  std::string contents;
  std::array<char, 65536> block{};
  for (;;) {
    const ssize_t count = file.get() < 0 ? -1 : read(file.get(), block.data(), block.size());
    if (count == 0) return contents;
    if (count < 0)
      throw InputError("cannot read {}: {}; check the path", path.string(), std::strerror(errno));
    contents.append(block.data(), static_cast<std::size_t>(count));
    refuse_if_over(path, contents.size(), limit);
  }
}

bool write_all(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(descriptor, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) contents.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  write_files({{path, contents}});
}

void write_files(const std::vector<FileContents>& files) {
  const auto draft_of = [](const std::filesystem::path& path) {
    return path.parent_path() / fmt::format(".{}.{}.tmp", path.filename().string(), getpid());
  };
  const auto give_up = [&](const std::filesystem::path& path) {
    const std::string cause = std::strerror(errno);
    for (const FileContents& file : files) unlink(draft_of(file.path).c_str());
    throw Error("cannot write {}: {}; make room, or write somewhere else", path.string(), cause);
  };
  for (const auto& [path, contents] : files) {
    const FileDescriptor draft(open(draft_of(path).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (draft.get() < 0 || !write_all(draft.get(), contents) || fsync(draft.get()) != 0) give_up(path);
  }
  for (const FileContents& file : files) {
    if (rename(draft_of(file.path).c_str(), file.path.c_str()) != 0) give_up(file.path);
  }
}

void remove_drafts(const std::filesystem::path& path) {
  const std::string start = fmt::format(".{}.", path.filename().string());
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(start) && name.ends_with(".tmp") &&
        name.find_first_not_of("0123456789", start.size()) == name.size() - 4)
      unlink(entry.path().c_str());
  }
}

std::filesystem::path program_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path install_root() {
  Dl_info found{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&install_root), &found, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool in_a_library = object != nullptr && *object->l_name != 0;
  return (in_a_library ? std::filesystem::canonical(object->l_name) : program_path())
      .parent_path()
      .parent_path();
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string system_field(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return "";
}

}  // namespace ampbench
