// Text for a terminal of 100 columns. Control characters in users' text are spelt out.
#pragma once

#include <span>

#include "reports/tables.h"

namespace ampbench {

bool wants_bold();  // On a terminal, unless NO_COLOR is set.
std::string terminal_report(const Results& results, bool bold);

std::string emphasised(const std::string& text, bool bold);
// Never wrapped, so that it can be pasted.
std::string terminal_code(const std::string& code, const std::string& indent);
std::string terminal_findings(std::span<const Finding> findings, bool bold);

// A table that is too wide continues below, with its first column again.
std::string terminal_table(const Table& table);
std::string wrapped(const std::string& text, const std::string& first_indent = "",
                    const std::string& indent = "");

}  // namespace ampbench
