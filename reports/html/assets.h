// The page's style and script, which the build embeds.
#pragma once

#include <string_view>

namespace ampbench {

std::string_view report_asset(std::string_view name);

}  // namespace ampbench
