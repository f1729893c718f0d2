// Where in the user's program some time was spent, in the names that the trace has for it.
#pragma once

#include "harness/timeline/focus.h"

namespace ampbench::timeline {

// Each is empty where none holds a fair part of the time.
struct Place {
  std::string operation, range, module, source;

  // 'aten::copy_, in the range "load", in train.py(9): main'; or empty.
  [[nodiscard]] std::string text() const;
};

Place place_of(const Focus& focus, const Coverage& time);

}  // namespace ampbench::timeline
