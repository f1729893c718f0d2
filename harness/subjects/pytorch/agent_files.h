// The agent's Python sources, which the build embeds.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace ampbench::pytorch {

// Each file's name and text.
std::vector<std::pair<std::string_view, std::string_view>> agent_files();

}  // namespace ampbench::pytorch
