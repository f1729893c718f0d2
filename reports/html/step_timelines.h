// Typical steps as timelines. They share one axis, which timeline.js zooms.
#pragma once

#include "harness/timeline/analysis.h"

namespace ampbench::html {

struct TitledSketch {
  std::string title;
  const timeline::Sketch* sketch;
};

// At most one of these on a page. Empty where every sketch is.
std::string step_timelines(std::vector<TitledSketch> sketches);

}  // namespace ampbench::html
