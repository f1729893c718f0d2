// The CPU backend's memory, and how much of it there is.
#pragma once

#include "harness/backend/backend.h"

namespace ampbench::cpu {

std::size_t total_host_bytes();
// What can be had without swapping or meeting a container's limit.
std::size_t free_host_bytes();
// Linux lends memory that it lacks and kills the borrower later, so this checks first and touches each page.
Buffer allocate_host(std::size_t bytes);

}  // namespace ampbench::cpu
