// What `explain` concludes from a trace, or from an FP32 trace and its AMP twin.
#pragma once

#include "harness/catalogue/forecast/amp_gain.h"
#include "harness/findings/from_trace.h"
#include "harness/findings/rates.h"
#include "reports/tables.h"

namespace ampbench {

// The most that 16 bits could still gain: modelled from the trace and the card's published peaks.
struct Headroom {
  double kernel_ms = 0;       // That a step's kernels could shed.
  double speedup = 1;         // With the host and the loader as they are.
  double speedup_if_fed = 1;  // If the GPU never waited.
};
std::optional<Headroom> headroom_of(const timeline::Analysis& analysis);
std::optional<AmpGain> forecast_within(const Headroom& headroom, const timeline::Analysis& analysis);

// A large part of the step that no rule speaks for.
struct Hole {
  std::string text;
  double ms = 0;
};

struct Explanation {
  timeline::Analysis trace;
  std::optional<timeline::Analysis> baseline;
  std::optional<timeline::Ranks> ranks;    // Then `trace` is one of them.
  std::optional<timeline::Change> change;  // Empty also where two traces cannot be compared.
  std::string verdict, precision_sentence, headroom_sentence;
  std::optional<Headroom> headroom;
  std::optional<AmpGain> forecast;  // Where the trace has shapes. It never exceeds the headroom.
  std::vector<Finding> findings;
  std::vector<Hole> holes;  // The largest first.
  Rates rates;
  std::vector<std::string> caveats;  // What could change the verdict, and so goes on the first screen.
  std::vector<std::string> limits;   // What else cannot be told, and how to record it.
  std::string name;                  // From --name, or of the script that `explain` recorded.
};
Explanation explain(timeline::Analysis trace, std::optional<timeline::Analysis> baseline,
                    std::optional<timeline::Ranks> ranks = std::nullopt);

timeline::Arithmetic main_precision(const timeline::Analysis& analysis);
std::string precision_sentence(const timeline::Analysis& analysis);
std::string trace_sentence(const timeline::Analysis& analysis);
std::vector<Hole> holes_in(const timeline::Analysis& trace, const std::vector<Finding>& findings);
bool hides_skipped_steps(const timeline::Analysis& analysis);
std::vector<std::string> caveats_of(const timeline::Analysis& analysis);
std::vector<std::string> limits_of(const timeline::Analysis& analysis);

// The lines under the verdict, each with its label: "Precision", "AMP could gain" and so on.
std::vector<std::pair<std::string, std::string>> summary_lines(const Explanation& explanation);

// The GPU's step in parts that add up to it, by their names in the JSON. Empty without a GPU.
struct StepPart {
  std::string name, words;
  double ms = 0;
};
std::vector<StepPart> step_parts(const timeline::Analysis& trace);

constexpr std::size_t kLeadingCauses = 3;

Table change_table(const Explanation& explanation);
std::vector<Table> detail_tables(const Explanation& explanation, std::size_t most_rows);
std::string explanation_text(const Explanation& explanation, bool bold);
std::string explanation_html(const Explanation& explanation);

// For a capture of ampbench's own ranges, which has an explanation for each case.
std::string cases_verdict(std::span<const Explanation> cases);
Table traced_case_table(std::span<const Explanation> cases);
std::string cases_text(std::span<const Explanation> cases, bool bold);
std::string cases_html(std::span<const Explanation> cases);

}  // namespace ampbench
