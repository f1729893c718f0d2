#include "harness/timeline/readers/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <fstream>
#include <vector>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/trace_limits.h"

namespace ampbench::timeline {
namespace {

constexpr std::size_t kArchiveBlock = 256U << 10;

[[noreturn]] void throw_damaged() {
  throw InputError("its packed data is damaged or cut short; copy or pack it again");
}

[[noreturn]] void throw_too_large() {
  throw InputError("it unpacks to over the limit of {}; record fewer steps", human_bytes(kMaxJsonBytes));
}

// `total` counts all that the archive has given so far.
void unpack(archive* from, const std::filesystem::path& target, std::uint64_t& total) {
  std::ofstream file(target, std::ios::binary);
  std::vector<char> block(kArchiveBlock);
  while (const la_ssize_t count = archive_read_data(from, block.data(), block.size())) {
    if (count < 0) throw_damaged();
    total += static_cast<std::uint64_t>(count);
    if (total > kMaxJsonBytes) throw_too_large();
    if (!file.write(block.data(), count).flush())
      throw InputError("there is no room to unpack it; set TMPDIR to a folder that has");
  }
}

}  // namespace

Archive::Archive(const std::filesystem::path& path) : archive_(archive_read_new(), archive_read_free) {
  // Not all that it knows: for some, libarchive would start another program.
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
        archive_read_support_filter_bzip2, archive_read_support_format_tar, archive_read_support_format_zip,
        archive_read_support_format_raw})
    support(archive_.get());
  if (archive_read_open_filename(archive_.get(), path.c_str(), kArchiveBlock) != ARCHIVE_OK) throw_damaged();
}

bool Archive::has_named_files() const {
  const int format = archive_format(archive_.get());
  return format != 0 && format != ARCHIVE_FORMAT_RAW;
}

std::optional<std::string> Archive::unpack_next(const std::filesystem::path& target,
                                                const std::function<bool(const std::string&)>& is_wanted) {
  while (open_) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    open_ = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    if (status == ARCHIVE_EOF) break;
    if (!open_) throw_damaged();
    if (!has_named_files() && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) break;
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* path = archive_entry_pathname(entry);
    std::string name = path != nullptr ? path : "";
    if (has_named_files() && !is_wanted(name)) continue;
    if (archive_entry_size(entry) > static_cast<la_int64_t>(kMaxJsonBytes)) throw_too_large();
    unpack(archive_.get(), target, unpacked_bytes_);
    return name;
  }
  open_ = false;
  return std::nullopt;
}

}  // namespace ampbench::timeline
