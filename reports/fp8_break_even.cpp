#include "reports/fp8_break_even.h"

#include <algorithm>
#include <cmath>

#include "harness/core/text.h"

namespace ampbench {
namespace {

// Summed over the directions.
struct LinearTimes {
  std::string shape;
  double size = 1, bf16_ms = 0, fp8_ms = 0;
  int directions = 0;
};

// Padded shapes are left out: their cost says nothing of their size.
std::vector<LinearTimes> linear_times(const Results& run) {
  std::map<std::string, double> row_ms;
  for (const OperationResult& row : run.operations) {
    if (row.ms > 0) row_ms[row.name] = *row.ms;
  }
  std::map<std::string, LinearTimes> by_shape;
  for (const auto& [name, ms] : row_ms) {
    const std::vector<std::string> parts = split(name, '/');
    if (parts.size() != 4 || parts[0] != "gemm" || parts[3] != "fp8_with_scaling") continue;
    const auto twin = row_ms.find(fmt::format("gemm/{}/{}/bf16", parts[1], parts[2]));
    if (twin == row_ms.end()) continue;
    by_shape[parts[1]].fp8_ms += ms;
    by_shape[parts[1]].bf16_ms += twin->second;
    ++by_shape[parts[1]].directions;
  }
  std::vector<LinearTimes> all;
  for (auto& [shape, times] : by_shape) {
    times.shape = shape;
    for (const std::string& text : split(shape, 'x')) {
      const double extent = parse_number(text).value_or(0);
      times.size *= std::fmod(extent, 16) == 0 ? extent : 0;
    }
    if (times.size > 0 && times.directions == 3) all.push_back(times);
  }
  std::ranges::stable_sort(all, {}, &LinearTimes::size);
  return all;
}

}  // namespace

std::optional<Fp8BreakEven> fp8_break_even(const Results& run) {
  const std::vector<LinearTimes> all = linear_times(run);
  if (all.empty() || run.platform.source == "simulated") return std::nullopt;
  std::size_t first = all.size();
  while (first > 0 && all[first - 1].fp8_ms < all[first - 1].bf16_ms) --first;
  const LinearTimes& shown = first == all.size() ? all.back() : all[first];
  const std::string ratio =
      fmt::format("with its scaling, it is {:.2f}x as fast as BF16", shown.bf16_ms / shown.fp8_ms);
  const std::string& device = run.platform.device.name;
  if (first == all.size())
    return Fp8BreakEven{fmt::format("On {}, FP8 does not pay up to {}, the largest size timed: {}.", device,
                                    shown.shape, ratio)};
  return Fp8BreakEven{fmt::format("On {}, FP8 pays from {} (rows x in x out){}: there, {}.", device,
                                  shown.shape, first == 0 ? ", the smallest size timed" : "", ratio),
                      shown.shape};
}

}  // namespace ampbench
