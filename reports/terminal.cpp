#include "reports/terminal.h"

#include <unistd.h>

#include <algorithm>

#include "harness/core/files.h"
#include "harness/core/text.h"
#include "harness/findings/from_run.h"
#include "reports/notes.h"
#include "reports/script_summary.h"
#include "reports/verdict.h"

namespace ampbench {
namespace {

constexpr std::size_t kColumns = 100;
constexpr std::size_t kWidestCell = 70;

}  // namespace

std::string wrapped(const std::string& text, const std::string& first_indent, const std::string& indent) {
  std::string lines;
  std::string rest = first_indent + printable(text);
  while (width_of(rest) > kColumns) {
    const std::size_t limit = bytes_for(rest, kColumns);
    const std::size_t blank = rest.rfind(' ', limit);
    const bool at_blank = blank != std::string::npos && blank > kColumns / 4;
    lines += rest.substr(0, at_blank ? blank : limit) + "\n";
    rest = indent + rest.substr(at_blank ? blank + 1 : limit);
  }
  return lines + rest + "\n";
}

std::string terminal_table(const Table& table) {
  if (table.rows.empty()) return "";
  auto rows = table.rows;
  rows.insert(rows.begin(), table.header);
  std::vector<std::size_t> widths(table.header.size());
  for (auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = shortened(printable(row[column]), kWidestCell);
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text = "\n" + (table.title.empty() ? "" : wrapped(table.title, "  ", "  "));
  for (std::size_t first = 1, end = 1; first < widths.size(); first = end) {
    for (std::size_t used = 2 + widths[0]; end < widths.size(); ++end) {
      used += 2 + widths[end];
      if (used > kColumns && end > first) break;
    }
    if (first > 1) text += "\n";
    for (const auto& row : rows) {
      std::string line = "  " + row[0] + std::string(widths[0] - width_of(row[0]), ' ');
      for (std::size_t column = first; column < end; ++column) {
        line += std::string(2 + widths[column] - width_of(row[column]), ' ') + row[column];
      }
      text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
  }
  return text;
}

bool wants_bold() {
  return isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

std::string emphasised(const std::string& text, bool bold) {
  return bold ? "\033[1m" + text + "\033[0m" : text;
}

std::string terminal_code(const std::string& code, const std::string& indent) {
  std::string text;
  for (const std::string& line : split(code, '\n')) text += indent + printable(line) + "\n";
  return text;
}

std::string terminal_findings(std::span<const Finding> findings, bool bold) {
  std::string text;
  for (const Finding& finding : findings) {
    const std::string heading =
        finding.cause + (finding.ms ? ", " + milliseconds_text(*finding.ms) + " ms" : "");
    text += "\n" + emphasised(wrapped(heading, "  "), bold) +
            wrapped(as_sentence(finding.evidence), "    ", "    ") +
            wrapped(as_sentence(finding.advice), "    Fix: ", "    ") +
            terminal_code(finding.code.value_or(""), "        ");
  }
  return text;
}

std::string terminal_report(const Results& results, bool bold) {
  std::string text = wrapped(source_sentence(results.platform));
  if (results.shared_the_machine()) text += wrapped(other_work_sentence(results));
  if (!results.complete)
    text += fmt::format("The run was cut short; these are the cases that finished.{}\n",
                        results.sweep.empty() ? "" : " --resume runs the rest.");
  for (const WorkloadGroup& group : group_by_workload(results)) {
    const std::string verdict = wrapped(group.name + ": " + verdict_sentence(group), "", "  ");
    text += "\n" + emphasised(verdict, bold) + wrapped("(" + group.details + ")", "  ", "  ");
    if (const std::string why = why_not_more(group); !why.empty()) text += "\n" + wrapped(why, "  ", "  ");
    if (const auto lines = lines_to_paste(group, results.advice))
      text += "\n" + wrapped(lines->title + ":", "  ", "  ") + terminal_code(lines->code, "      ");
    const bool modelled = results.platform.source == "modelled";
    text += terminal_table(modelled ? model_table(group) : step_table(group)) +
            terminal_table(phase_table(group));
    text += terminal_table(engine_table(group));
    // A CPU has no queue, so its in-flight times only repeat the synced ones.
    if (results.platform.device.kind != "cpu" && !modelled) text += terminal_table(in_flight_table(group));
    text += terminal_table(script_change_table(group)) + terminal_table(activity_table(group)) +
            terminal_table(search_table(group));
    for (const Table& table : layer_tables(
             group, group.cases.size() > (group.cases[0].result->spec.subject == SubjectKind::trace ? 1U : 4U)
                        ? 4
                        : 10))
      text += terminal_table(table);
    const std::vector<Finding> causes = leading_causes(group, results.platform);
    text += terminal_findings(std::span(causes).first(std::min<std::size_t>(3, causes.size())), bold);
    text += terminal_table(advice_table(group, results.advice));
    const std::vector<std::string> notes = group_notes(group);
    if (!notes.empty()) text += "\n";
    for (const std::string& note : notes) text += wrapped(note, "  - ", "    ");
  }
  for (const std::string& note : results.notes) text += "\n" + wrapped(note);
  return text;
}

}  // namespace ampbench
