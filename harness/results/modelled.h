// What `plan` adds to a case.
#pragma once

#include <cstdint>
#include <string>

namespace ampbench {

// What only a modelled case has.
struct ModelDetails {
  std::string gpu, support;
  std::uint64_t memory_bytes = 0;  // That the card has; 0 if unknown.
  std::string engines_from;        // The origin of the description for which cuDNN chose engines.
};

}  // namespace ampbench
