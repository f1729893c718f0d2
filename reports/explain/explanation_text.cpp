// `explain` in the terminal.
#include "harness/core/text.h"
#include "reports/explain/explanation.h"
#include "reports/terminal.h"

namespace ampbench {
namespace {

std::string first_screen(const Explanation& explanation, bool bold) {
  constexpr std::size_t kLabelWidth = 16;
  std::string text = emphasised(wrapped(explanation.verdict), bold);
  if (explanation.baseline) text += wrapped("First: " + trace_sentence(*explanation.baseline) + ".");
  text +=
      wrapped((explanation.baseline ? "Second: " : "From ") + trace_sentence(explanation.trace) + ".") + "\n";
  for (const auto& [label, line] : summary_lines(explanation))
    text += wrapped(line, fmt::format("{:{}}", label + ":", kLabelWidth), std::string(kLabelWidth, ' '));
  const auto leading =
      std::span(explanation.findings).first(std::min(kLeadingCauses, explanation.findings.size()));
  return text + terminal_table(change_table(explanation)) + terminal_findings(leading, bold);
}

std::string limits_text(const Explanation& explanation) {
  std::string text = "\n";
  for (const std::string& limit : explanation.limits) text += wrapped(limit, "  - ", "    ");
  return text;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, bool bold) {
  std::string text = first_screen(explanation, bold);
  std::vector<std::string> lesser;
  for (std::size_t i = kLeadingCauses; i < explanation.findings.size(); ++i)
    lesser.push_back(explanation.findings[i].cause);
  if (!lesser.empty())
    text += "\n" + wrapped(fmt::format("Also, in --json and --out: {}.", join(lesser, ", ")), "  ");
  for (const Table& table : detail_tables(explanation, 8)) text += terminal_table(table);
  return text + limits_text(explanation);
}

std::string cases_text(std::span<const Explanation> cases, bool bold) {
  std::string text =
      emphasised(wrapped(cases_verdict(cases)), bold) + terminal_table(traced_case_table(cases));
  for (const Explanation& one : cases) {
    text += "\n" + emphasised(wrapped("== " + one.trace.case_name), bold) + first_screen(one, bold);
    for (const Table& table : detail_tables(one, 4)) text += terminal_table(table);
  }
  return text + limits_text(cases[0]);
}

}  // namespace ampbench
