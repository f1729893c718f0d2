// The folder that --out names, and the files that go in it.
#pragma once

#include <span>

#include "harness/accuracy/report.h"
#include "tools/ampbench/runner/folder_lock.h"

namespace ampbench {

// The folder of one run, locked against a second for as long as this lives.
class OutputFolder {
 public:
  // Throws InputError if it cannot be written, is in use, or holds an earlier run and `overwrite` is false.
  OutputFolder(const std::filesystem::path& path, bool overwrite, std::string json_name = "results.json");

  void save(const Results& results) const;
  // The CSV and the page alone.
  void save_report(std::span<const Results> runs, std::span<const accuracy::Report> accuracies = {}) const;
  void save_page(std::string_view json, std::string_view html) const;  // For `explain` and `accuracy`.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path report_path() const { return path_ / "report.html"; }

 private:
  std::filesystem::path path_;
  std::string json_name_;
  FolderLock lock_;
};

// Where --device all puts one GPU's run: cuda-0 for cuda:0.
std::string device_folder(std::string device);

// Makes `stem`, or the first of `stem`-2, `stem`-3... that does not exist, so that no other run can choose
// it.
std::string unused_folder(const std::string& stem);

}  // namespace ampbench
