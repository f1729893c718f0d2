// A model's weights as they are published: one safetensors file, shards with their index, or the folder of
// either.
#pragma once

#include <list>

#include "harness/checkpoint/mapped_file.h"
#include "harness/checkpoint/safetensors.h"
#include "harness/core/flag_values.h"

namespace ampbench {

class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& path);  // Throws InputError.

  [[nodiscard]] const StoredTensors& tensors() const { return tensors_; }
  // No tensor's shape shows a wrong number of heads, but a config.json does. Throws InputError.
  void require_heads_of(const Variables& variables) const;

 private:
  void read_shards(const std::filesystem::path& index);

  std::filesystem::path folder_;
  std::list<MappedFile> files_;
  StoredTensors tensors_;
};

// For each shard's file name, the tensors that an index says it holds. Throws InputError.
std::map<std::string, std::vector<std::string>> parse_shard_index(std::string_view json);

}  // namespace ampbench
