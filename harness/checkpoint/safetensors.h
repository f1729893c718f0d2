// The safetensors format: a 64-bit length, a JSON header of that length, and then the tensors' bytes.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/tensor.h"

namespace ampbench {

struct StoredTensor {
  std::string type;  // As the header spells it: F32, BF16, I64...
  Shape shape;
  std::string_view bytes;
};
using StoredTensors = std::map<std::string, StoredTensor>;

constexpr std::string_view kPickleAndItsFix =
    "a PyTorch pickle, as torch.save writes .bin and .pt files; convert it with "
    "safetensors.torch.save_file({k: v.clone().contiguous() for k, v in torch.load(FILE).items()}, "
    "\"model.safetensors\"), or give your script's command after `--`";

// The result points into `file`. Throws InputError, with the tensor's name where the damage is in one.
StoredTensors parse_safetensors(std::string_view file);

// Throws InputError unless the type is F32, F16 or BF16.
std::vector<float> stored_values(const StoredTensor& tensor);

}  // namespace ampbench
