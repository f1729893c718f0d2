// Reads whole tables of a SQLite file that nobody vouches for, and never writes to it or beside it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/timeline/readers/scratch_folder.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ampbench::timeline {

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] bool has(int column) const;
  [[nodiscard]] std::int64_t number(int column) const;    // 0 for NULL.
  [[nodiscard]] std::string_view text(int column) const;  // Until the next row.

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  [[nodiscard]] bool has_table(const std::string& table) const { return tables_.contains(table); }
  [[nodiscard]] bool is_cut_short() const { return cut_short_; }

  // A table that is missing has no rows, and a column that is missing is NULL.
  void scan(const std::string& table, const std::vector<std::string>& columns,
            const std::function<void(const Row&)>& visit);

 private:
  void query(const std::string& sql, const std::function<void(const Row&)>& visit);

  std::optional<ScratchFolder> copy_;  // Of a database with a write-ahead log.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::set<std::string> tables_;
  std::uintmax_t file_bytes_ = 0;
  bool cut_short_ = false;
};

}  // namespace ampbench::timeline
