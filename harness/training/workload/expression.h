// The arithmetic in a workload file's values, such as "4 * width".
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ampbench {

// Evaluates numbers and variables under + - * / and parentheses. Throws InputError, without a place.
double evaluate_expression(std::string_view text, const std::function<double(const std::string&)>& variable);

}  // namespace ampbench
