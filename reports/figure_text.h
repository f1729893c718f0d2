// Figures as the terminal and the page both print them.
#pragma once

#include "harness/core/text.h"
#include "harness/results/results.h"

namespace ampbench {

// "-" with no matmul, and "?" if none was recognised.
std::string tensor_core_text(const timeline::Usage& usage);
std::string speedup_text(const Speedup& speedup);
// Such as ", with 30% less memory". Empty if it is the same, or unknown.
std::string memory_change_text(const CaseResult& before, const CaseResult& after);
std::string loss_text(const CaseResult& result);
std::string payback_text(const SearchResult& search);

}  // namespace ampbench
