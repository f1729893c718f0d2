// What `explain` concludes from a trace, or from an FP32 trace and its AMP twin.
#pragma once

#include "harness/findings/from_trace.h"
#include "reports/tables.h"

namespace ampbench {

// The most that 16 bits could still gain: modelled from the trace and the card's published peaks.
struct Headroom {
  double kernel_ms = 0;       // That a step's kernels could shed.
  double speedup = 1;         // With the host and the loader as they are.
  double speedup_if_fed = 1;  // If the GPU never waited.
};
std::optional<Headroom> headroom_of(const timeline::Analysis& analysis);

struct Explanation {
  timeline::Analysis trace;
  std::optional<timeline::Analysis> baseline;
  std::optional<timeline::Change> change;
  std::string verdict, precision_sentence, headroom_sentence;
  std::optional<Headroom> headroom;
  std::vector<Finding> findings;
  std::vector<std::string> limits;  // What cannot be told, and how to record it.
};
Explanation explain(timeline::Analysis trace, std::optional<timeline::Analysis> baseline);

// "fp32", "tf32", "fp16", "bf16", "other" or "unknown".
timeline::Arithmetic main_precision(const timeline::Analysis& analysis);
std::string trace_sentence(const timeline::Analysis& analysis);
std::vector<std::string> limits_of(const timeline::Analysis& analysis);

constexpr std::size_t kLeadingCauses = 3;

Table change_table(const Explanation& explanation);
std::vector<Table> detail_tables(const Explanation& explanation, std::size_t most_rows);
std::string explanation_text(const Explanation& explanation, bool bold);
std::string explanation_html(const Explanation& explanation);

}  // namespace ampbench
