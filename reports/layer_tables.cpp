#include <algorithm>

#include "harness/core/text.h"
#include "reports/tables.h"

namespace ampbench {
namespace {

// A layer's time is a median of a few steps, so a smaller loss may be noise.
constexpr double kClearlySlower = 0.9;

struct RankedRow {
  std::pair<double, double> rank;
  std::vector<std::string> cells;
};

void keep_top(Table& table, std::vector<RankedRow> rows, std::size_t most_rows) {
  std::ranges::stable_sort(rows, std::greater(), &RankedRow::rank);
  if (rows.size() > most_rows)
    table.title += fmt::format(" ({} of {}; results.json has all)", most_rows, rows.size());
  for (std::size_t i = 0; i < std::min(most_rows, rows.size()); ++i)
    table.rows.push_back(std::move(rows[i].cells));
  table.drop_empty_columns();
}

double lost_ms(const CaseResult& result, const LayerResult& layer) {
  const bool sixteen_bits = autocast_type(result.spec.settings.precision) != DType::f32;
  const double worst =
      std::min(sixteen_bits ? layer.speedup.value_or(1) : 1, layer.layout_speedup.value_or(1));
  return worst < kClearlySlower ? layer.ms * (1 - worst) : 0;
}

std::string ratio_text(const std::optional<double>& ratio) {
  return ratio ? fmt::format("{:.2f}x", *ratio) : "";
}

std::string short_count(double count) {
  if (count == 0) return "-";
  std::size_t unit = 0;
  for (; count >= 999.5 && unit < 5; ++unit) count /= 1000;
  return fmt::format("{:.3g}{}", count, std::array{"", "k", "M", "G", "T", "P"}.at(unit));
}

std::string choice_text(const AlgorithmChoice& choice) {
  return fmt::format("{}{}{}, {}", choice.algorithm, choice.tensor_cores ? ", tensor cores" : "",
                     choice.compiled ? ", compiled" : "",
                     human_bytes(static_cast<double>(choice.workspace_bytes)));
}

}  // namespace

Table search_table(const WorkloadGroup& group) {
  Table table{"Algorithm search (cudnn.benchmark)",
              {"case", "build ms", "trials ms", "compiling ms", "gain ms a step", "steps to pay back",
               "ms for each size"}};
  for (const auto& [label, result] : group.cases) {
    if (!result->search || !result->timing || result->search->ms_by_input_size.empty()) continue;
    const SearchResult& search = *result->search;
    const auto [least, most] = std::ranges::minmax(search.ms_by_input_size);
    table.rows.push_back({label, milliseconds_text(search.build_ms), milliseconds_text(search.trial_ms),
                          search.compile_ms > 0 ? milliseconds_text(search.compile_ms) : "",
                          milliseconds_text(search.gain_ms), payback_text(search),
                          search.ms_by_input_size.size() > 1
                              ? milliseconds_text(least) + " to " + milliseconds_text(most)
                              : ""});
  }
  table.drop_empty_columns();
  return table;
}

std::vector<Table> layer_tables(const WorkloadGroup& group, std::size_t most_rows) {
  std::multimap<double, Table, std::greater<>> by_loss;
  for (const auto& [label, result] : group.cases) {
    Table table{"Layers of " + label + ", slowed ones first",
                {"layer", "ms", "speed-up", "vs nchw", "FLOP", "FLOP/s", "bytes", "bytes/s"}};
    std::vector<RankedRow> rows;
    double lost = 0;
    for (const LayerResult& layer : result->layers) {
      const auto rate = [&](double count) { return short_count(layer.ms > 0 ? count / layer.ms * 1000 : 0); };
      rows.push_back(
          {{lost_ms(*result, layer), layer.ms},
           {layer.name + (layer.direction == Phase::forward ? " fwd" : " bwd"), milliseconds_text(layer.ms),
            ratio_text(layer.speedup), ratio_text(layer.layout_speedup), short_count(layer.flops),
            rate(layer.flops), short_count(layer.bytes), rate(layer.bytes)}});
      lost += rows.back().rank.first;
    }
    keep_top(table, std::move(rows), most_rows);
    if (!table.rows.empty()) by_loss.emplace(lost, std::move(table));
  }
  std::vector<Table> tables;
  for (auto& entry : by_loss) tables.push_back(std::move(entry.second));
  return tables;
}

Table convolution_table(const WorkloadGroup& group, std::size_t most_rows) {
  Table table{"Convolutions whose algorithm cudnn.benchmark changed",
              {"case: layer", "direction", "default", "ms", "chosen", "ms"}};
  std::vector<RankedRow> rows;
  for (const auto& [label, result] : group.cases) {
    for (const ConvolutionRecord& record : result->convolutions) {
      if (record.chosen.algorithm == record.heuristic.algorithm || !record.heuristic.ms || !record.chosen.ms)
        continue;
      rows.push_back({{*record.heuristic.ms - *record.chosen.ms, 0},
                      {label + ": " + record.layer, name_of(record.direction), choice_text(record.heuristic),
                       milliseconds_text(*record.heuristic.ms), choice_text(record.chosen),
                       milliseconds_text(*record.chosen.ms)}});
    }
  }
  keep_top(table, std::move(rows), most_rows);
  return table;
}

}  // namespace ampbench
