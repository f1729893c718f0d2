// The tables of `ampbench plan`.
#include <algorithm>

#include "harness/core/text.h"
#include "reports/tables.h"

namespace ampbench {

Table model_table(const WorkloadGroup& group) {
  Table table{"", {"case", "support", "lower bound ms", "ideal speed-up", "memory needed", "available"}};
  for (const auto& [label, result] : group.cases) {
    if (!result->model) continue;
    const auto bytes_text = [](std::uint64_t bytes) {
      return bytes > 0 ? human_bytes(static_cast<double>(bytes)) : "";
    };
    table.rows.push_back({label, result->model->support,
                          result->timing ? milliseconds_text(result->timing->step_ms.median) : "",
                          result->speedup ? speedup_text(*result->speedup) : "",
                          bytes_text(result->peak_bytes.value_or(0)),
                          result->peak_bytes ? bytes_text(result->model->memory_bytes) : ""});
  }
  table.drop_empty_columns();
  return table;
}

Table engine_table(const WorkloadGroup& group) {
  Table table{"", {"case", "convolutions", "on tensor cores", "largest workspace", "most used engine"}};
  for (const auto& [label, result] : group.cases) {
    if (!result->model || result->convolutions.empty()) continue;
    table.title =
        fmt::format("cuDNN's own choices, for a description that comes from {} (--json has each)",
                    result->model->engines_from == "card" ? "a real card" : "the card's specification");
    std::map<std::string, int> uses;
    std::uint64_t workspace = 0;
    int on_tensor_cores = 0;
    for (const ConvolutionRecord& record : result->convolutions) {
      ++uses[record.chosen.algorithm.substr(0, record.chosen.algorithm.find(" k"))];
      workspace = std::max(workspace, record.chosen.workspace_bytes);
      on_tensor_cores += record.chosen.tensor_cores ? 1 : 0;
    }
    const auto commonest = std::ranges::max_element(uses, {}, [](const auto& entry) { return entry.second; });
    table.rows.push_back({label, std::to_string(result->convolutions.size()), std::to_string(on_tensor_cores),
                          human_bytes(static_cast<double>(workspace)), commonest->first});
  }
  return table;
}

}  // namespace ampbench
