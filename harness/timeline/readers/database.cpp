#include "harness/timeline/readers/database.h"

#include <sqlite3.h>

#include <array>
#include <fstream>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/readers/trace_limits.h"

namespace ampbench::timeline {
namespace {

// Immutable: no locks and no journal, so it opens in a read-only folder and on a network drive.
std::string database_uri(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const char byte : std::filesystem::absolute(path).string())
    uri += fmt::format("%{:02x}", static_cast<unsigned char>(byte));
  return uri + "?immutable=1";
}

// What a writer that is still at work, or was killed, keeps beside a database.
std::vector<std::string> live_log_endings(const std::filesystem::path& path) {
  std::vector<std::string> endings;
  for (const char* ending : {"-wal", "-journal"}) {
    std::error_code absent;
    if (std::filesystem::file_size(path.string() + ending, absent) > 0 && !absent)
      endings.emplace_back(ending);
  }
  return endings;
}

// The page size and the page count, as the header has them.
std::uintmax_t stated_bytes(const std::filesystem::path& path) {
  std::array<char, 32> header{};
  std::ifstream(path, std::ios::binary).read(header.data(), header.size());
  const auto big_endian = [&](std::size_t first, std::size_t last) {
    std::uintmax_t value = 0;
    for (std::size_t i = first; i <= last; ++i) value = value << 8 | static_cast<unsigned char>(header[i]);
    return value;
  };
  return (big_endian(16, 17) == 1 ? 65536 : big_endian(16, 17)) * big_endian(28, 31);
}

}  // namespace

bool Row::has(int column) const { return sqlite3_column_type(statement_, column) != SQLITE_NULL; }

std::int64_t Row::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  if (text == nullptr) return "";
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(const std::filesystem::path& path) : connection_(nullptr, sqlite3_close) {
  std::error_code ignored;
  std::string name = database_uri(path);
  int access = SQLITE_OPEN_READONLY;
  const std::filesystem::path original = std::filesystem::weakly_canonical(path, ignored);
  std::vector<std::string> endings = live_log_endings(original);
  file_bytes_ = std::filesystem::file_size(path, ignored);
  cut_short_ = endings.empty() && file_bytes_ < stated_bytes(path);
  if (!endings.empty()) {
    // SQLite writes as it applies a log, so it gets a copy.
    name = copy_.emplace().path() / "copy";
    access = SQLITE_OPEN_READWRITE;
    endings.emplace_back("");
    for (const std::string& ending : endings) {
      std::error_code error;
      std::filesystem::copy_file(original.string() + ending, name + ending, error);
      if (error)
        throw InputError("it has a live log, and cannot be copied with it: {}; set TMPDIR", error.message());
      std::filesystem::permissions(name + ending, std::filesystem::perms::owner_all);
      if (!ending.empty()) file_bytes_ += std::filesystem::file_size(name + ending);
    }
  }

  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(name.c_str(), &opened, access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (status != SQLITE_OK) throw InputError("{}; check the path", sqlite3_errstr(status));
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_drop_modules(opened, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  // Despite its name, this only makes SQLite open a file that is shorter than its header says.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_WRITABLE_SCHEMA, cut_short_ ? 1 : 0, nullptr);

  query("PRAGMA cell_size_check = ON", [](const Row&) {});
  query("SELECT name FROM sqlite_master WHERE type = 'table'",
        [&](const Row& row) { tables_.emplace(row.text(0)); });
}

void Database::query(const std::string& sql, const std::function<void(const Row&)>& visit) {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  if (status == SQLITE_OK) {
    // A damaged tree can lead to the same page over and over.
    for (std::uintmax_t rows = 0; (status = sqlite3_step(prepared)) == SQLITE_ROW && rows < file_bytes_;
         ++rows)
      visit(Row(prepared));
  }
  if (status == SQLITE_DONE || (cut_short_ && status == SQLITE_CORRUPT)) return;
  if (status == SQLITE_TOOBIG)
    throw InputError("a value is over the limit of {}; is it an export of nsys?",
                     human_bytes(kMaxValueBytes));
  // Not SQLite's message, which can quote the file.
  throw InputError("its database is damaged ({}); export the report again",
                   sqlite3_errstr(status == SQLITE_ROW ? SQLITE_CORRUPT : status));
}

void Database::scan(const std::string& table, const std::vector<std::string>& columns,
                    const std::function<void(const Row&)>& visit) {
  if (!has_table(table)) return;
  std::set<std::string> stored;  // The pragma leaves out generated columns, which would run the file's SQL.
  query(fmt::format("PRAGMA table_info({})", table), [&](const Row& row) { stored.emplace(row.text(1)); });
  if (stored.empty()) return;
  std::vector<std::string> terms;
  for (const std::string& column : columns)
    terms.push_back(stored.contains(column) ? '"' + column + '"' : "NULL");
  query(fmt::format("SELECT {} FROM {} NOT INDEXED", join(terms, ","), table), visit);
}

}  // namespace ampbench::timeline
