// Whole files, descriptors, and what the system says of this process.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ampbench {

// Throws InputError if the file is unreadable or longer than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);
void refuse_if_over(const std::filesystem::path& path, std::uintmax_t bytes, std::size_t limit);

// Whole or not at all: a failure, or a kill, leaves what was there before.
void write_file(const std::filesystem::path& path, std::string_view contents);

// The same for files that belong together: none is replaced until all are on the disk.
struct FileContents {
  std::filesystem::path path;
  std::string_view contents;
};
void write_files(const std::vector<FileContents>& files);

// Removes what a writer of `path` left when it was killed. No other writer may be at work.
void remove_drafts(const std::filesystem::path& path);

// False, with errno set, if the descriptor took less than all of it.
bool write_all(int descriptor, std::string_view contents);

std::filesystem::path program_path();
// The folder that holds bin/ and lib/, whether this code is in the program or in the library.
std::filesystem::path install_root();

// Empty where the variable is not set.
std::string environment(const char* name);

// The rest of the first line that starts with `key`, in a file such as /proc/meminfo; empty if none does.
std::string system_field(const std::filesystem::path& path, std::string_view key);

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { reset(); }

  void reset(int descriptor = -1);
  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace ampbench
