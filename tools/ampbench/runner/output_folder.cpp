#include "tools/ampbench/runner/output_folder.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "reports/csv.h"
#include "reports/documents/page.h"
#include "reports/json/results_json.h"

namespace ampbench {

OutputFolder::OutputFolder(const std::filesystem::path& path, bool overwrite, std::string json_name)
    : path_(std::filesystem::absolute(path)), json_name_(std::move(json_name)), lock_(path) {
  std::error_code error;
  for (const char* name : {json_name_.c_str(), "results.csv", "report.html"}) {
    if (!overwrite && std::filesystem::exists(path_ / name, error)) {
      throw InputError("{} holds an earlier run's {}; choose another --out, or pass --overwrite",
                       path.string(), name);
    }
    remove_drafts(path_ / name);
  }
}

void OutputFolder::save(const Results& results) const {
  const std::vector<Results> runs = split_by_gpu(results);
  write_files({{path_ / "results.json", results_json(results)},
               {path_ / "results.csv", results_csv(runs)},
               {report_path(), results_html(runs)}});
}

void OutputFolder::save_report(std::span<const Results> runs,
                               std::span<const accuracy::Report> accuracies) const {
  write_files({{path_ / "results.csv", results_csv(runs)}, {report_path(), results_html(runs, accuracies)}});
}

void OutputFolder::save_page(std::string_view json, std::string_view html) const {
  write_files({{path_ / json_name_, json}, {report_path(), html}});
}

std::string device_folder(std::string device) {
  std::ranges::replace(device, ':', '-');
  return device;
}

std::string unused_folder(const std::string& stem) {
  std::string name = stem;
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(stem).parent_path(), ignored);
  // Any other failure shows when the folder is locked.
  for (int number = 2; mkdir(name.c_str(), 0777) != 0 && errno == EEXIST; ++number)
    name = fmt::format("{}-{}", stem, number);
  return name;
}

}  // namespace ampbench
