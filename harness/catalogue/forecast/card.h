// What a card sustains, which is less than it publishes, and the time of each kind of kernel on it. Times are
// in microseconds, and rates are for one microsecond.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "harness/catalogue/forecast/constants.h"
#include "harness/catalogue/steps/work.h"

namespace ampbench::forecast {

struct Card {
  // A `clock_share` above 0 locks the SM clock at that share of the one behind the published peaks.
  explicit Card(const GpuModel& gpu, const Constants& constants = {}, double clock_share = 0);

  Constants fit;
  int capability;
  double processors;
  double width;                             // Of an SM's tensor cores, against Volta's.
  double tile_weight = 1;                   // How much a small tile costs its tensor cores.
  double l2_bytes, bytes_rate, cycle_rate;  // The last is of all SMs together.
  double fp32_rate, fp64_rate, tf32_rate = 0, half_rate = 0, fp8_rate = 0;

  [[nodiscard]] bool has_tensor_cores(Number type) const;
  [[nodiscard]] double flops_rate(Number type) const;
  [[nodiscard]] double memory_us(double bytes) const;  // Less for what stays in L2.
};

// Memory and arithmetic overlap, but not wholly.
double overlapped(double first_us, double second_us);

// The arithmetic alone, in the cheapest tiles, counted in whole waves of SMs.
double tiled_us(const Card& card, const Matmul& shape, Number type);

double time_us(const Card& card, const Matmul& op, Number type);
double time_us(const Card& card, const Conv& op, Number type);
double time_us(const Card& card, const FusedAttention& op, Number type);
double time_us(const Card& card, const Recurrence& op, Number type);
double time_us(const Card& card, const Stream& op, Number type);

}  // namespace ampbench::forecast
