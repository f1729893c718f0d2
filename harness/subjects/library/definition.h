// A benchmark as a program gave it to the library, and the cases that it comes to.
#pragma once

#include "harness/include/ampbench/ampbench.h"
#include "harness/results/case_spec.h"

namespace ampbench::library {

struct AxisValues {
  std::string name;
  std::vector<std::string> values;
  bool is_number = false;

  [[nodiscard]] std::string flag() const;
};

struct Definition {
  std::string name;
  std::function<void(State&)> function;
  std::vector<AxisValues> axes;
  std::string compared_axis;

  static const Definition& of(const Benchmark& benchmark) { return *benchmark.definition_; }

  // Throws InputError, with what to change in the program.
  void check() const;
  // `given` has, by flag, the values that take the place of an axis's own. Throws InputError.
  [[nodiscard]] std::vector<CaseSpec> cases(const std::map<std::string, FlagTexts>& given) const;
};

}  // namespace ampbench::library
