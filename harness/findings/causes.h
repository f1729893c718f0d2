// Every cause that a finding can name. A new one is a row of the table in causes.cpp, and its rule.
#pragma once

#include <span>
#include <string_view>

#include "harness/results/finding.h"

namespace ampbench {

struct Evidence;

enum class Cause {
  loop_order,
  overflow,
  input_bound,
  launch_bound,
  host_sync,
  communication,
  autotune,
  noise,
  no_hardware,
  slow_kernel,
  misaligned,
  amp_inactive,
  layout_conversion,
  tf32_baseline,
  little_matmul,
  rounding,
  scaler_misuse,
  low_precision_weights,
  attention_fallback,
  tf32_off,
  transfer_bound,
  optimizer_overhead,
  compile,
  allocator,
  incomplete_trace
};

// Findings are ranked by tier, the last here first, and within a tier by milliseconds.
enum class Tier { limits_the_gain, tentative, costs_time, loses_steps, breaks_training };

// A finding, less the name of its cause.
struct Diagnosis {
  std::string evidence, advice;
  std::optional<double> ms;
  std::optional<std::string> code;
  bool tentative = false;
};
using Outcome = std::optional<Diagnosis>;

struct CauseTraits {
  Cause cause;
  std::string_view name, headline;
  Tier tier;
  Outcome (*rule)(const Evidence&);     // Null where only `accuracy` can tell.
  std::string_view tentative_headline;  // Where the usual one would claim too much.
};

std::span<const CauseTraits> all_causes();
const CauseTraits& traits_of(Cause cause);
// Null for a name that this build does not know, such as one in a later release's file.
const CauseTraits* cause_named(std::string_view name);

Finding finding_of(Cause cause, Diagnosis diagnosis);
inline bool is_cause(const Finding& finding, Cause cause) { return finding.cause == traits_of(cause).name; }
Tier tier_of(const Finding& finding);
std::string headline_of(const Finding& finding);

}  // namespace ampbench
