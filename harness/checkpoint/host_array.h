// The numbers of an --input file, whichever format it had.
#pragma once

#include <vector>

#include "harness/core/tensor.h"

namespace ampbench {

// What an input file holds.
struct HostArray {
  Shape shape;
  std::vector<double> values;  // Row-major.
  bool integers = false;       // Whether the file's type is.
};

}  // namespace ampbench
