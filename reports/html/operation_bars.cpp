// The rates that the benchmark programs measured.
#include <algorithm>

#include "reports/html/bar_chart.h"
#include "reports/html/charts.h"
#include "reports/html/markup.h"

namespace ampbench::html {
namespace {

struct OperationRate {
  const OperationResult* row;
  std::size_t run;
  double value;
};

// In the programs' own order, with each operation's runs together.
std::string rate_chart(std::vector<OperationRate> rates, const std::vector<std::string>& devices,
                       const std::string& unit) {
  std::map<std::string, std::size_t> places;
  for (const OperationRate& rate : rates) places.emplace(rate.row->name, places.size());
  std::ranges::stable_sort(rates, {}, [&](const OperationRate& rate) { return places.at(rate.row->name); });
  const std::size_t count = rates.size();
  if (count == 0) return "";
  rates.resize(std::min(count, kMostRows));
  const bool one_run =
      std::ranges::all_of(rates, [&](const OperationRate& rate) { return rate.run == rates[0].run; });
  BarChart chart(scale_up_to(std::ranges::max(rates, {}, &OperationRate::value).value));
  std::string last_heading;
  for (const auto& [row, run, value] : rates) {
    // All but the name's last word, which is mostly the precision.
    const std::size_t cut = row->name.rfind('/');
    const std::string heading = cut == std::string::npos ? "" : row->name.substr(0, cut);
    if (heading != std::exchange(last_heading, heading)) chart.add_heading(heading);
    const std::string figure = fmt::format("{} {}", milliseconds_text(value), unit);
    chart.add_row({.label = row->name.substr(cut + 1) + (one_run ? "" : ", " + devices[run]),
                   .marks = chart.bar(0, value, operation_colour(*row), row->name + ": " + figure),
                   .figure = figure});
  }
  return chart.html(unit) +
         caption(count > kMostRows ? fmt::format("The first {} of {}; the table has all.", kMostRows, count)
                                   : "");
}

}  // namespace

std::string operation_colour(const OperationResult& row) {
  const Spellings precisions = spellings(Precision{});
  for (const std::string& word : split(row.name, '/')) {
    for (std::size_t i = 0; i < precisions.values.size(); ++i) {
      if (word == precisions.name(i) || word.starts_with(precisions.name(i) + "_")) return precisions.name(i);
    }
  }
  return "untyped";
}

std::string flop_rate_text(double flops_per_s) {
  return flops_per_s >= 1e12 ? milliseconds_text(flops_per_s / 1e12) + " TFLOP/s"
                             : milliseconds_text(flops_per_s / 1e9) + " GFLOP/s";
}

std::string operation_bars(Runs runs) {
  std::vector<OperationRate> arithmetic;
  std::vector<OperationRate> memory;
  std::vector<OperationRate> latency;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const OperationResult& row : runs[run].operations) {
      if (row.flops_per_s > 0) {
        arithmetic.push_back({&row, run, row.flops_per_s / 1e9});
      } else if (row.bytes_per_s > 0) {
        memory.push_back({&row, run, row.bytes_per_s / 1e9});
      } else if (row.ms) {
        latency.push_back({&row, run, *row.ms});
      }
    }
  }
  const std::vector<std::string> devices = run_names(runs);
  return titled("Arithmetic; longer is faster", rate_chart(arithmetic, devices, "GFLOP/s")) +
         titled("Memory traffic; longer is faster", rate_chart(memory, devices, "GB/s")) +
         titled("Time; shorter is faster", rate_chart(latency, devices, "ms"));
}

}  // namespace ampbench::html
