// The pieces of a page. Every piece of users' text reaches it through escaped().
#pragma once

#include "reports/tables.h"

namespace ampbench::html {

// A chart or table within a workload's section stops here; the table of all cases has the rest.
constexpr std::size_t kMostRows = 48;

std::string escaped(std::string_view raw);
std::string escaped_lines(std::string_view raw);  // Keeps its line breaks.
std::string element(std::string_view tag, std::string_view raw_text);

// One entry of a chart's legend. With no classes, it is a remark.
struct Key {
  std::string classes, words;
  bool operator==(const Key&) const = default;
};

// Each is empty where it would have nothing in it.
std::string titled(std::string_view title, const std::string& body);
std::string folded_away(std::string_view summary, const std::string& body);
std::string boxed(std::string_view title, const std::string& body);
std::string paragraph(std::string_view raw);
std::string caption(std::string_view raw);
std::string bullets(const std::vector<std::string>& raw_items);
std::string legend(const std::vector<Key>& keys);  // Each key once.
std::string code_block(std::string_view raw);      // report.js gives it a copy button.
std::string findings_list(const std::vector<Finding>& findings);
std::string table(const Table& table);
std::string sortable_table(const Table& table, std::string_view id);

// The top of a page, in plain text.
struct Heading {
  std::string source;   // Measured, simulated, modelled or trace.
  std::string subject;  // Whose model, and on which card.
  std::string answer;   // It never claims more than the verdict does.
  std::vector<std::string> sentences, warnings;
};

// The first sentence, and as many more as fit in `width`.
std::string leading_sentences(const std::string& text, std::size_t width);
// What a verdict has left to say under a heading with that answer.
std::string rest_after(const std::string& answer, const std::string& verdict);

// A whole, self-contained page.
std::string document(const Heading& heading, const std::string& body);

}  // namespace ampbench::html
