// A cause that the evidence shows, and what to do about it.
#pragma once

#include <optional>
#include <string>

namespace ampbench {

struct Finding {
  std::string cause, evidence, advice;
  std::optional<double> ms;
  std::optional<std::string> code;  // Lines of PyTorch to paste, where the fix is code.
  bool tentative = false;  // A risk or a remark, and no loss that was seen. It ranks after those that were.
};

}  // namespace ampbench
