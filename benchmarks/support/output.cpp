#include "benchmarks/support/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/core/error.h"
#include "harness/core/files.h"

namespace ampbench::bench {
namespace {

// As the library reads it: the last flag, or else the variable.
std::string library_flag(const std::vector<std::string>& arguments, const std::string& name,
                         const char* variable) {
  std::string value = environment(variable);
  const std::string start = "--" + name + "=";
  for (const std::string& argument : arguments) {
    if (argument.starts_with(start)) value = argument.substr(start.size());
  }
  return value;
}

template <class Reporter>
class Mended final : public Reporter {
 public:
  template <class... Options>
  explicit Mended(std::ostream* instead, Options... options) : Reporter(options...), instead_(instead) {}

  bool ReportContext(const benchmark::BenchmarkReporter::Context& context) override {
    if (instead_ != nullptr) {
      this->SetOutputStream(instead_);
      this->SetErrorStream(instead_);
    }
    return Reporter::ReportContext(context);
  }

  // The variation of a figure that is always 0, such as a copy's FLOPs, comes as 0 / 0.
  void ReportRuns(const std::vector<benchmark::BenchmarkReporter::Run>& given) override {
    const auto mend = [](double& figure) { figure = std::isfinite(figure) ? figure : 0; };
    auto runs = given;
    for (auto& run : runs) {
      mend(run.real_accumulated_time);
      mend(run.cpu_accumulated_time);
      for (auto& counter : run.counters) mend(counter.second.value);
    }
    Reporter::ReportRuns(runs);
  }

 private:
  std::ostream* instead_;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // The library still offers CSV.
std::unique_ptr<benchmark::BenchmarkReporter> file_reporter(const std::string& format,
                                                            std::ostream& contents) {
  using Console = benchmark::ConsoleReporter;
  if (format == "csv") return std::make_unique<Mended<benchmark::CSVReporter>>(&contents);
  if (format == "console") return std::make_unique<Mended<Console>>(&contents, Console::OO_None);
  return std::make_unique<Mended<benchmark::JSONReporter>>(&contents);
}
#pragma GCC diagnostic pop

// A device, a pipe or a link must be written to, and not replaced.
bool can_be_replaced(const std::string& path) {
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  return !std::filesystem::exists(status) || std::filesystem::is_regular_file(status);
}

}  // namespace

Output::Output(std::vector<std::string>& arguments)
    : path_(library_flag(arguments, "benchmark_out", "BENCHMARK_OUT")),
      file_format_(library_flag(arguments, "benchmark_out_format", "BENCHMARK_OUT_FORMAT")),
      display_format_(library_flag(arguments, "benchmark_format", "BENCHMARK_FORMAT")) {
  if (std::ranges::count(arguments, "--benchmark_out") > 0)
    throw InputError("--benchmark_out needs a file, after an equals sign: --benchmark_out=FILE");
  if (path_.empty()) return;
  if (can_be_replaced(path_) && access(std::filesystem::absolute(path_).parent_path().c_str(), W_OK) != 0)
    throw Error("cannot write {}: {}; choose another --benchmark_out", path_, std::strerror(errno));
  arguments.emplace_back("--benchmark_out=/dev/null");
}

std::size_t Output::run_rows() {
  const auto display =
      display_format_ == "json" ? std::make_unique<Mended<benchmark::JSONReporter>>(nullptr) : nullptr;
  const auto file = path_.empty() ? nullptr : file_reporter(file_format_, contents_);
  const std::size_t rows = benchmark::RunSpecifiedBenchmarks(display.get(), file.get());
  if (file && contents_.tellp() > 0) save();
  return rows;
}

void Output::save() const {
  if (can_be_replaced(path_)) return write_file(path_, contents_.str());
  const FileDescriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0 || !write_all(file.get(), contents_.str()))
    throw Error("cannot write {}: {}; make room or choose another --benchmark_out", path_,
                std::strerror(errno));
}

}  // namespace ampbench::bench
