// The tables that the terminal and the page share, as plain text.
#pragma once

#include "harness/results/groups.h"
#include "reports/figure_text.h"

namespace ampbench {

struct Table {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;  // The first column is text; the rest align right.

  void drop_empty_columns();
};

Table step_table(const WorkloadGroup& group);
Table phase_table(const WorkloadGroup& group);
Table in_flight_table(const WorkloadGroup& group);
Table one_time_table(const WorkloadGroup& group);
Table layout_table(const WorkloadGroup& group);
Table model_table(const WorkloadGroup& group);
Table engine_table(const WorkloadGroup& group);
Table search_table(const WorkloadGroup& group);
Table activity_table(const WorkloadGroup& group);
Table advice_table(const WorkloadGroup& group, const std::vector<Advice>& advice);
// One for each case. Layers that 16 bits or channels-last made slower come first, by the time lost, and so do
// their cases; the rest follow by time.
std::vector<Table> layer_tables(const WorkloadGroup& group, std::size_t most_rows);
// The convolutions whose search changed the algorithm, by the time gained.
Table convolution_table(const WorkloadGroup& group, std::size_t most_rows);

}  // namespace ampbench
