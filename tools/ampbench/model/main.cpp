// The forecast's model by itself, so that tools/fit-forecast and tools/check-floors need no copy of it.
//
// It reads lines of JSON. {"step": ..., "gpu": ..., "precision": ..., "clock_share": ...} adds a row. Any
// other line sets constants by name, and is answered with five raw doubles for each row: the step's, the
// GPU's and the CPU's time, the lower bound, and 1 if the step risks being CPU-bound. {"parts": ROW} lists
// one row's work as text. A row may name a "machine", whose CPU time is then multiplied by that item of the
// constants' "cpu_costs".
#include <cstdio>
#include <iostream>

#include "harness/catalogue/forecast/step_time.h"
#include "reports/json/recorded_step_json.h"

namespace ampbench::forecast {
namespace {

struct Row {
  Step step;
  std::size_t card, machine;
  double lower_bound_ms = 0;
};

class Rows {
 public:
  void add(const Json& line) {
    const std::pair key{line.at("gpu").get<std::string>(), line.value("clock_share", 0.0)};
    const auto [place, is_new] = places_.try_emplace(key, gpus_.size());
    if (is_new) gpus_.emplace_back(find_gpu(key.first), key.second);
    const GpuModel& gpu = gpus_[place->second].first;
    if (!gpu.listed) throw InputError("the catalogue has no figures for {}", gpu.name);
    RecordedStep recorded;
    decode(line.at("step"), recorded);
    Row row{step_of(recorded, parse_name<Precision>(line.at("precision").get<std::string>())), place->second,
            line.value("machine", std::size_t{0})};
    for (const Work& work : row.step.work) row.lower_bound_ms += lower_bound_ms(gpu, work);
    rows_.push_back(std::move(row));
  }

  void answer(const Json& line) const {
    Constants constants;
#define AMPBENCH_CONSTANT(name, fitted, start, spread) constants.name = line.value(#name, constants.name);
#include "harness/catalogue/forecast/constant_list.inc"
#undef AMPBENCH_CONSTANT
    std::vector<Card> cards;
    cards.reserve(gpus_.size());
    for (const auto& [gpu, clock_share] : gpus_) cards.emplace_back(gpu, constants, clock_share);
    if (line.contains("parts")) {
      const Row& row = rows_.at(line.at("parts").get<std::size_t>());
      Json parts = Json::array();
      for (const Work& work : row.step.work)
        parts.push_back({work.name, work_ms(cards[row.card], work), work.known});
      fmt::print("{}\n", parts.dump());
      return;
    }
    const auto cpu_costs = line.value("cpu_costs", std::vector<double>());
    std::vector<double> figures;
    for (const Row& row : rows_) {
      StepTime time = step_time(cards[row.card], row.step);
      if (row.machine < cpu_costs.size())
        time = combined(time.gpu_ms, time.cpu_ms * cpu_costs[row.machine], row.step.own, constants);
      figures.insert(figures.end(), {time.step_ms, time.gpu_ms, time.cpu_ms, row.lower_bound_ms,
                                     time.risks_cpu_bound() ? 1.0 : 0.0});
    }
    if (std::fwrite(figures.data(), sizeof(double), figures.size(), stdout) != figures.size())
      throw Error("cannot write the answer");
  }

 private:
  std::map<std::pair<std::string, double>, std::size_t> places_;
  std::vector<std::pair<GpuModel, double>> gpus_;
  std::vector<Row> rows_;
};

}  // namespace
}  // namespace ampbench::forecast

int main() try {
  std::ios::sync_with_stdio(false);
  ampbench::forecast::Rows rows;
  for (std::string text; std::getline(std::cin, text); static_cast<void>(std::fflush(stdout))) {
    const ampbench::Json line = ampbench::Json::parse(text);
    if (line.contains("step")) {
      rows.add(line);
    } else {
      rows.answer(line);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "ampbench-model: " << error.what() << '\n';
  return 2;
}
