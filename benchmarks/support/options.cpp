#include "benchmarks/support/options.h"

#include <algorithm>

#include "harness/core/flag_values.h"
#include "harness/flags/axis_flags.h"
#include "harness/flags/parser.h"

namespace ampbench::bench {
namespace {

Shape parse_shape(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == 'x' || letter == 'X'; }, ',');
  Shape shape;
  for (const std::string& item : list_items("--shape", {text}))
    shape.push_back(whole_value("--shape", item, {}));
  return shape;
}

}  // namespace

int with_options(const std::vector<std::string>& arguments, const std::function<int(BenchOptions)>& run) {
  BenchOptions options;
  AxisFlags axes;
  FlagTexts shapes;
  FlagTexts workloads;
  std::string size;
  std::string steps = "10";
  // main.cpp has the help, which differs from program to program.
  Command command{.flags = {{.name = "--device", .target = &options.device},
                            {.name = "--size", .target = &size},
                            {.name = "--shape", .target = &shapes},
                            {.name = "--workload", .target = &workloads},
                            {.name = "--steps", .target = &steps},
                            {.name = "--cold-l2", .target = &options.timing.cold_l2},
                            {.name = "--hold-queue", .target = &options.timing.hold_queue},
                            {.name = "--serve", .target = &options.serve},
                            {.name = "--transposed", .target = &options.transposed},
                            {.name = "--non-causal", .target = &options.non_causal}}};
  axes.add_to(command, 0, kBenchmarks);
  command.run = [&] {
    if (!size.empty()) options.size = parse_name<Size>(size);
    std::ranges::transform(shapes, std::back_inserter(options.shapes), parse_shape);
    options.workloads = list_items("--workload", workloads);
    options.axes = axes.parsed();
    options.steps = whole_value("--steps", steps, {1, 1000});
    return run(options);
  };
  return parse_and_run(command, arguments);
}

}  // namespace ampbench::bench
