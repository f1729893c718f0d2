// The words that the terminal and the page share. All of it is plain text that each writer must escape.
#pragma once

#include "harness/core/text.h"
#include "harness/results/groups.h"

namespace ampbench {

// One sentence: what is fastest, by how much, and how sure that is.
std::string verdict_sentence(const WorkloadGroup& group);
// What qualifies the group's figures, and why cases did not run.
std::vector<std::string> group_notes(const WorkloadGroup& group);

std::string source_sentence(const Platform& platform);

std::string tensor_core_text(
    const timeline::Usage& usage);  // "-" with no matmul, and "?" if none was recognised.
std::string speedup_text(const Speedup& speedup);
// Such as ", with 30% less memory". Empty if it is the same, or unknown.
std::string memory_change_text(const CaseResult& before, const CaseResult& after);
std::string loss_text(const CaseResult& result);
std::string payback_text(const SearchResult& search);

// The phases that any case of the group has, in order.
std::vector<Phase> phases_in(const WorkloadGroup& group);

}  // namespace ampbench
