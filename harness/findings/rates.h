// How fast a trace's matmuls, convolutions and attention ran, beside what the card could do.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "harness/core/tensor.h"
#include "harness/timeline/analysis.h"

namespace ampbench {

struct Rate {
  timeline::Operation operation;
  double tflops = 0;
  std::optional<double> peak_share;  // Of the published peak for its type.
  // Of what the peak or the memory bandwidth allows, whichever is less. Empty for a call so small that
  // latency is all.
  std::optional<double> efficiency;

  // Beside a kernel that does as well as good ones do.
  [[nodiscard]] double lost_ms() const;
  [[nodiscard]] std::string text() const;  // "runs at 89.6 TFLOP/s, 54% of the card's peak".
};

struct Rates {
  std::vector<Rate> operations;  // The longest first.
  double step_tflops = 0;        // Their arithmetic over the whole step's time.
  std::optional<double> step_peak_share;
  double coverage = 0;  // The share of matmul, convolution and attention time whose shapes told.
};

std::string peak_share_text(std::optional<double> share);  // ", 54% of the card's peak"; or empty.
Rates rates_of(const timeline::Analysis& analysis, const std::optional<GpuModel>& gpu);

// Those that keep it from the fastest kernels, if it did get a slow one, and that a user could pad.
Shape odd_sizes(const timeline::Operation& operation);
std::string operation_text(const timeline::Operation& operation);  // "aten::mm [8x4, 4x2] in forward".

}  // namespace ampbench
