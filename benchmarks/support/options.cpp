#include "benchmarks/support/options.h"

#include <algorithm>

#include "harness/core/flag_values.h"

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

BenchOptions parse_options(const std::vector<std::string>& arguments) {
  using Text = const std::string&;
  BenchOptions options;
  const std::map<std::string, bool*> switches{{"--cold-l2", &options.timing.cold_l2},
                                              {"--hold-queue", &options.timing.hold_queue},
                                              {"--serve", &options.serve},
                                              {"--transposed", &options.transposed},
                                              {"--non-causal", &options.non_causal}};
  std::map<std::string, std::function<void(Text, Text)>> valued{
      {"--device", [&](Text, Text text) { options.device = text; }},
      {"--size", [&](Text, Text text) { options.size = parse_name<Size>(text); }},
      {"--shape", [&](Text, Text text) { options.shapes.push_back(parse_shape(text)); }},
      {"--workload",
       [&](Text flag, Text text) {
         std::ranges::copy(list_items(flag, {text}), std::back_inserter(options.workloads));
       }},
      {"--steps", [&](Text flag, Text text) {
         options.steps = whole_value(flag, text, {1, 1000});
       }}};
  for (const Axis& axis : all_axes()) {
    if ((axis.users & kBenchmarks) == 0) continue;
    valued[axis.flag()] = [&](Text, Text text) {
      std::ranges::copy(axis.parse({text}), std::back_inserter(options.axes.values[&axis]));
    };
  }
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const std::string flag = argument->substr(0, argument->find('='));
    if (switches.contains(*argument)) {
      *switches.at(*argument) = true;
    } else if (!valued.contains(flag)) {
      std::vector<std::string> known;
      for (const auto& entry : switches) known.push_back(entry.first);
      for (const auto& entry : valued) known.push_back(entry.first);
      throw InputError("unknown option '{}'{}; --help has Google Benchmark's", *argument,
                       suggestion(flag, known));
    } else if (flag != *argument) {
      valued.at(flag)(flag, argument->substr(flag.size() + 1));
    } else if (++argument != arguments.end()) {
      valued.at(flag)(flag, *argument);
    } else {
      throw InputError("{} needs a value; see --help", flag);
    }
  }
  return options;
}

}  // namespace ampbench::bench
