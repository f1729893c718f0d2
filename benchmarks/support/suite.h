// What a benchmark program sees: the device, the user's choices, and ways to add rows.
#pragma once

#include "benchmarks/support/options.h"
#include "harness/backend/loader/open.h"
#include "harness/subjects/engine/ceilings.h"
#include "harness/subjects/engine/single_ops.h"

namespace benchmark {
class State;
}

namespace ampbench::bench {

// A row that is ready to be timed.
struct Subject {
  std::function<double()> sample_ms;
  Cost cost;
  std::string label;
};

struct DefaultShapes {
  std::vector<Shape> full, small, tiny;
};

// Whether a program has rows in FP8.
enum class Fp8Rows { none, on_request, by_default };

class Suite {
 public:
  Suite(BenchOptions chosen, Fp8Rows fp8);
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;
  ~Suite();

  [[nodiscard]] Backend& backend() const { return *device_.backend; }
  [[nodiscard]] const Platform& platform() const { return device_.platform; }
  [[nodiscard]] bool failed() const { return failed_; }

  // The user's, each with the axes that one of `formats` names, or else the defaults for the size. Blanks
  // separate the formats.
  [[nodiscard]] std::vector<Shape> shapes(const std::string& formats, const DefaultShapes& defaults) const;
  [[nodiscard]] std::vector<WorkloadSource> workloads(const std::vector<std::string>& defaults) const;

  // Google Benchmark enters a row many times, so `make` runs once and its subject stays until the next row's.
  // With `iterations` at 0 it finds the count itself.
  void add(const std::string& name, Precision precision, std::function<Subject()> make, Index iterations = 0);
  void add_ops(const std::string& name, Precision precision, std::function<OpList()> make);

  BenchOptions options;  // With the size settled, and only the precisions that the device has.

 private:
  void make_resident(const std::string& name, const std::function<Subject()>& make);
  void measure(benchmark::State& state, Precision precision);

  OpenDevice device_;
  std::optional<Ceilings> ceilings_;
  std::string resident_name_;
  Subject resident_;
  bool failed_ = false;
};

// The user's choices on an axis, or all of them.
template <class T>
std::vector<T> chosen_or(const std::vector<T>& chosen, const std::vector<T>& all) {
  return chosen.empty() ? all : chosen;
}

std::string shape_name(const Shape& shape);

void add_gemm_rows(Suite& suite);
void add_conv_rows(Suite& suite);
void add_rnn_rows(Suite& suite);
void add_attention_rows(Suite& suite);
void add_norm_rows(Suite& suite);
void add_cast_rows(Suite& suite);
void add_scaler_rows(Suite& suite);
void add_optimizer_rows(Suite& suite);
void add_launch_rows(Suite& suite);
void add_step_rows(Suite& suite);

// For tools/versus-pytorch: reads a number of steps from each line of standard input, and prints their time.
int serve_steps(Suite& suite);

}  // namespace ampbench::bench
