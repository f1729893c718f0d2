// Short names that tell a subject's cases apart.
#pragma once

#include "harness/results/case_spec.h"

namespace ampbench {

// A name speaks for itself, and a number does not: "naive", but "elements=1024".
std::string own_axis_word(const OwnAxis& axis);

// The precision, then each axis on which `siblings` differ. It reads them all, so take many from case_labels.
std::string case_label(const CaseSpec& spec, const std::vector<CaseSpec>& siblings);
std::vector<std::string> case_labels(const std::vector<CaseSpec>& siblings);
// What the labels leave out: the axes on which all agree.
std::vector<std::string> shared_words(const std::vector<CaseSpec>& siblings);

}  // namespace ampbench
