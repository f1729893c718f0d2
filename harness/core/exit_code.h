// How each of our programs ends.
#pragma once

#include <functional>

namespace ampbench {

constexpr int kDone = 0;
constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr int kInterrupted = 130;

// Runs a program's body, and turns what it throws into a message and an exit code.
int exit_code_of(const std::function<int()>& program);

}  // namespace ampbench
