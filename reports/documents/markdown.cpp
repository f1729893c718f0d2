#include "reports/documents/markdown.h"

#include <algorithm>

#include "harness/core/text.h"
#include "reports/cluster/cluster.h"
#include "reports/fp8_break_even.h"
#include "reports/notes.h"
#include "reports/verdict.h"

namespace ampbench {
namespace {

// So that a name cannot end its cell, make a link or a tag, or notify someone.
std::string markdown_text(const std::string& raw) {
  std::string text;
  for (const char letter : printable(raw)) {
    if (std::string_view("\\`*_[]<>|&~$").find(letter) != std::string::npos) text += '\\';
    text += letter;
    if (letter == '@') text += "&#8203;";
  }
  return text;
}

std::string markdown_table(const Table& table) {
  if (table.rows.empty()) return "";
  const auto line = [](const std::vector<std::string>& cells) {
    std::string text = "|";
    for (const std::string& cell : cells) text += " " + markdown_text(cell) + " |";
    return text + "\n";
  };
  std::string text = "\n" + line(table.header) + line(std::vector<std::string>(table.header.size(), "---"));
  for (const auto& row : table.rows) text += line(row);
  return text;
}

}  // namespace

std::string comparison_markdown(const Comparison& comparison) {
  std::string text = comparison.passes() ? "**Passed.**" : "**Failed.**";
  const bool was_busy = std::ranges::count(comparison.changes.shared, Doubt::busy, &CaseChange::doubt) > 0;
  if (comparison.passes() && comparison.unclear() > 0)
    text = was_busy ? "**Cannot tell.**" : "**No regression was shown.**";
  for (const std::string& sentence : comparison_sentences(comparison)) text += " " + markdown_text(sentence);
  text += "\n\n- " + markdown_text(source_sentence(comparison.after[0].platform)) + "\n";
  for (const std::string& warning : comparison.warnings)
    text += "- " + markdown_text("Warning: " + warning) + "\n";
  Table table = comparison_table(comparison);
  for (auto& row : table.rows) {
    if (row[0].starts_with("  ")) row[0].replace(0, 2, "… ");  // A cell loses its blanks.
  }
  return text + markdown_table(table);
}

std::string results_markdown(Runs saved) {
  std::string text;
  for (const std::string& note : cluster_notes(saved)) text += "- " + markdown_text(note) + "\n";
  const std::vector<Results> runs = merge_shards(saved);
  for (const Results& run : runs) {
    std::vector<std::string> versions;
    for (const auto& [name, value] : run.platform.software) {
      // A path would tell strangers the user's name.
      if (!name.ends_with("_path")) versions.push_back(fmt::format("{} {}", name, value));
    }
    text += "- " + markdown_text(source_sentence(run.platform) + " " + join(versions, ", ")) + "\n";
    if (run.shared_the_machine()) text += "- " + markdown_text(other_work_sentence(run)) + "\n";
    if (const auto fp8 = fp8_break_even(run)) text += "- " + markdown_text(fp8->sentence) + "\n";
  }
  for (const Section& section : sections_of(runs)) {
    for (const Part& part : section.parts) {
      text += "- " +
              markdown_text(fmt::format("For {} on {}: {}", part.group.name, part.device,
                                        verdict_sentence(part.group))) +
              "\n";
    }
  }
  return text + markdown_table(case_table(runs)) + markdown_table(operation_table(runs));
}

}  // namespace ampbench
