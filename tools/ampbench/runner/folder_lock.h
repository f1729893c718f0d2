#pragma once

#include "harness/core/files.h"

namespace ampbench {

// Keeps a second run out of a folder, from another node too. The lock ends with the process, however that
// ends.
class FolderLock {
 public:
  // Makes the folder. Throws InputError if it is in use, or cannot take a byte.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
};

std::string host_name();

}  // namespace ampbench
