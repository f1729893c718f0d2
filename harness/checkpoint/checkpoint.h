// A model's weights as they are published: one safetensors file, shards with their index, or the folder of
// either.
#pragma once

#include <list>
#include <optional>

#include "harness/checkpoint/mapped_file.h"
#include "harness/checkpoint/safetensors.h"

namespace ampbench {

// What a config.json of Hugging Face's beside the weights says, where there is one.
struct ModelConfig {
  std::optional<double> width, heads, layers;
  std::string activation;
};

class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& path);  // Throws InputError.

  [[nodiscard]] const StoredTensors& tensors() const { return tensors_; }
  [[nodiscard]] ModelConfig config() const;

 private:
  void read_shards(const std::filesystem::path& index);

  std::filesystem::path folder_;
  std::list<MappedFile> files_;
  StoredTensors tensors_;
};

// For each shard's file name, the tensors that an index says it holds. Throws InputError.
std::map<std::string, std::vector<std::string>> parse_shard_index(std::string_view json);

}  // namespace ampbench
