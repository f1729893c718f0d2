#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "benchmarks/support/output.h"
#include "benchmarks/support/suite.h"
#include "harness/core/exit_code.h"
#include "harness/core/text.h"
#include "reports/notes.h"

namespace ampbench::bench {
namespace {

struct BenchProgram {
  std::string_view name, own_flags;
  void (*add_rows)(Suite&);
  Fp8Rows fp8 = Fp8Rows::none;
};

constexpr std::array<BenchProgram, 10> kPrograms{{
    {"bench_gemm", "--shape ROWS,IN,OUT", add_gemm_rows, Fp8Rows::by_default},
    {"bench_conv",
     "--shape N,C,H,W,K,KERNEL,STRIDE,PAD,GROUPS, with L or D,H,W for H,W in one or three dimensions\n  "
     "--transposed  --layout LIST  --autotune LIST",
     add_conv_rows},
    {"bench_rnn", "--shape BATCH,STEPS,IN,HIDDEN,DIRECTIONS", add_rnn_rows},
    {"bench_attention",
     "--shape BATCH,STEPS,HEADS,HEAD_SIZE[,KV_HEADS[,MEMORY_STEPS]]  --non-causal  --attention LIST",
     add_attention_rows},
    {"bench_norm", "--shape N,C,H,W  --layout LIST", add_norm_rows},
    {"bench_cast", "--shape ELEMENTS", add_cast_rows, Fp8Rows::by_default},
    {"bench_scaler", "--shape TENSORS,ELEMENTS  --workload LIST", add_scaler_rows},
    {"bench_optimizer", "--shape TENSORS,ELEMENTS  --workload LIST  --optimizer LIST  --optimizer-impl LIST",
     add_optimizer_rows},
    {"bench_launch", "--shape LAUNCHES", add_launch_rows},
    {"bench_step",
     "--workload LIST  --steps N, and run's --layout, --autotune, --attention, --optimizer,\n  "
     "--optimizer-impl and --graph",
     add_step_rows, Fp8Rows::on_request},
}};

const BenchProgram& program_named(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename().string();
  std::vector<std::string> names;
  for (const BenchProgram& program : kPrograms) {
    if (name.starts_with(program.name)) return program;
    names.emplace_back(program.name);
  }
  throw InputError("call it by one of its other names: {}", join(names, ", "));
}

void print_help(const BenchProgram& program) {
  fmt::print(
      "Usage: {} [OPTION...]\n"
      "  {}\n"
      "  --device auto|cpu|cuda:N  --precision LIST  --size full|small|tiny\n"
      "  --cold-l2     flush the L2 cache before each run of an operation\n"
      "  --hold-queue  queue an operation before the GPU starts it, which leaves out launch latency\n"
      "--shape may be repeated. Google Benchmark's own options follow.\n\n",
      program.name, program.own_flags);
  std::fflush(stdout);
}

void add_context(const Suite& suite) {
  const Platform& platform = suite.platform();
  std::map<std::string, std::string> context = platform.software;
  context.insert({{"source", platform.source},
                  {"device", platform.device.name},
                  {"device_kind", platform.device.kind},
                  {"compute_capability", platform.device.compute_capability},
                  {"cold_l2", suite.options.timing.cold_l2 ? "on" : "off"},
                  {"hold_queue", suite.options.timing.hold_queue ? "on" : "off"},
                  {"note", source_sentence(platform)}});
  for (const auto& [name, value] : context) {
    if (!value.empty()) benchmark::AddCustomContext(name, printable(value));
  }
}

int run_benchmarks(std::vector<std::string> arguments) {
  const BenchProgram& program = program_named(arguments[0]);
  std::ranges::replace(arguments, "-h", "--help");
  if (std::ranges::count(arguments, "--help") > 0) print_help(program);
    // Before the user's, which then wins. Only timed work counts towards it, and a sync costs more than a
    // small kernel.
#ifdef AMPBENCH_MIN_TIME_HAS_UNIT
  arguments.insert(arguments.begin() + 1, "--benchmark_min_time=0.1s");
#else
  arguments.insert(arguments.begin() + 1, "--benchmark_min_time=0.1");
#endif
  Output output(arguments);
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  benchmark::Initialize(&count, pointers.data());

  return with_options({pointers.begin() + 1, pointers.begin() + count}, [&](BenchOptions options) {
    Suite suite(std::move(options), program.fp8);
    if (suite.options.serve) return serve_steps(suite);
    add_context(suite);
    program.add_rows(suite);
    const std::size_t rows = output.run_rows();
    benchmark::Shutdown();
    return rows == 0 || suite.failed() ? kFailed : kDone;
  });
}

}  // namespace
}  // namespace ampbench::bench

int main(int argc, char** argv) {
  return ampbench::exit_code_of([&] { return ampbench::bench::run_benchmarks({argv, argv + argc}); });
}
