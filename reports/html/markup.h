// Every piece of users' text reaches the page through escaped().
#pragma once

#include "reports/tables.h"

namespace ampbench::html {

// A chart or table within a workload's section stops here; the table of all cases has the rest.
constexpr std::size_t kMostRows = 48;

std::string escaped(std::string_view raw);
std::string element(std::string_view tag, std::string_view raw_text);

// Each is empty where it would have nothing in it.
std::string titled(std::string_view title, const std::string& body);
std::string folded_away(std::string_view summary, const std::string& body);
std::string boxed(std::string_view title, const std::string& body);
std::string bullets(const std::vector<std::string>& raw_items);
std::string legend(const std::vector<std::pair<std::string, std::string>>& classes_and_words);
std::string code_block(std::string_view raw);  // Keeps its lines.
std::string findings_list(const std::vector<Finding>& findings);
std::string table(const Table& table);
std::string sortable_table(const Table& table, std::string_view id);

// A whole, self-contained page. `source` is measured, simulated, modelled or trace.
std::string document(std::string_view title, std::string_view source,
                     const std::vector<std::string>& raw_sentences, const std::string& body);

}  // namespace ampbench::html
