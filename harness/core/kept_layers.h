// The patterns of --keep-fp32.
#pragma once

#include <string>
#include <vector>

namespace ampbench {

// A shell pattern, in any letter case. One that names a block or a residual covers the layers inside it.
bool pattern_covers(const std::string& pattern, const std::string& layer);

bool is_kept(const std::vector<std::string>& patterns, const std::string& layer);

// Throws InputError for a pattern that matches none of the names.
void require_matches(const std::vector<std::string>& patterns, const std::vector<std::string>& names);

// The pattern that matches this name and no other.
std::string literal_pattern(const std::string& layer);

}  // namespace ampbench
