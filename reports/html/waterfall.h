// From one step's time to another's, a part at a time.
#pragma once

#include <string>
#include <vector>

#include "harness/timeline/change.h"

namespace ampbench::html {

struct Waterfall {
  struct End {
    std::string label, colour;
    double ms = 0;
  };
  struct Part {
    std::string label;
    double ms = 0;  // A saving is negative.
  };
  End first, last;
  std::vector<Part> parts;
  std::string rest;  // The label for whatever the parts leave between the two ends.
};

std::string waterfall_chart(const Waterfall& waterfall);

std::string change_part_words(timeline::ChangePart part);

}  // namespace ampbench::html
