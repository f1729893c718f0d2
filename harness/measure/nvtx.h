// Ranges in the "ampbench" NVTX domain: case > warm-up or measure > step > phase > layer. With no tool
// attached each costs a null check, and in a build without the NVTX headers, nothing.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "harness/core/phase_clock.h"

namespace ampbench::nvtx {

constexpr std::uint32_t kGrey = 0x999999;
// The same as in reports/html/report.css.
constexpr std::array<std::uint32_t, kPhaseCount> kPhaseColours{0xdcc892, 0x6b4fc4, 0xbba7f0, 0x9c2350,
                                                               0x848a24, 0x8c5c42, 0xf3b5a4};

enum class Stage { warm_up, measure, profile, step };

void push(Phase phase);
void push(Stage stage);
void push(const std::string& name);
void pop();

// Also closes the phase and layer ranges that an exception left open inside it.
class Range {
 public:
  template <class Name>
  explicit Range(const Name& name) : outer_depth_(depth()) {
    push(name);
  }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() {
    while (depth() > outer_depth_) pop();
  }

 private:
  static int depth();
  int outer_depth_;
};

}  // namespace ampbench::nvtx
