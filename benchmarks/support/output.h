// Google Benchmark's reporters, mended: they write NaN into JSON, and never ask whether a file was written.
#pragma once

#include <benchmark/benchmark.h>

#include <memory>
#include <sstream>
#include <string>
#include <vector>

namespace ampbench::bench {

class Output {
 public:
  // Reads Google Benchmark's flags for output, and adds one that keeps it away from the file.
  explicit Output(std::vector<std::string>& arguments);

  // Runs the rows and saves the file, whole or not at all. Returns how many ran, and throws Error.
  std::size_t run_rows();

 private:
  void save() const;

  std::string path_, file_format_, display_format_;
  std::ostringstream contents_;
};

}  // namespace ampbench::bench
