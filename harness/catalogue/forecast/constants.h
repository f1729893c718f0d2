// The constants of the forecast's model, at their fitted values.
#pragma once

namespace ampbench::forecast {

struct Constants {
#define AMPBENCH_CONSTANT(name, fitted, start, spread) double name = fitted;
#include "harness/catalogue/forecast/constant_list.inc"
#undef AMPBENCH_CONSTANT
};

}  // namespace ampbench::forecast
