// Holds a case to the types that really ran, since a script can cast by hand or keep autocast out.
#pragma once

#include "harness/subjects/pytorch/steps.h"

namespace ampbench::pytorch {

// The agent sees TF32 as FP32. This names it wherever the switches allowed it.
std::map<std::string, std::string> with_tf32_named(std::map<std::string, std::string> types,
                                                   Precision precision, const ScriptFacts& facts);

// `shares` has each type's layers, or its milliseconds of matmul, less what was kept in FP32 on purpose.
// Returns a note if only a part ran in the case's precision. Throws Unsupported if none did.
std::optional<std::string> check_types(const std::map<std::string, double>& shares, Precision precision,
                                       const char* of_what);

}  // namespace ampbench::pytorch
