#include "harness/checkpoint/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/error.h"
#include "harness/core/files.h"

namespace ampbench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestIndex = 64 << 20;
constexpr std::string_view kIndexEnding = ".safetensors.index.json";

std::vector<std::string> names_ending_in(const fs::path& folder, std::string_view ending) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.ends_with(ending) && !name.starts_with('.')) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

fs::path weights_in(const fs::path& folder) {
  for (const std::string_view ending : {kIndexEnding, std::string_view(".safetensors")}) {
    const std::vector<std::string> names = names_ending_in(folder, ending);
    const std::string usual = "model" + std::string(ending);
    if (std::ranges::count(names, usual) > 0) return folder / usual;
    if (names.size() == 1) return folder / names[0];
    if (names.size() > 1)
      throw InputError("it holds {} and {}, and no index of them; name one, or download model{} too",
                       names[0], names[1], kIndexEnding);
  }
  for (const char* ending : {".bin", ".pt", ".pth", ".ckpt"}) {
    if (const auto names = names_ending_in(folder, ending); !names.empty())
      throw InputError("it has only {}, which is {}", names[0], kPickleAndItsFix);
  }
  throw InputError("it holds no .safetensors file; give the folder that save_pretrained() wrote");
}

// One shard stands for them all, where its index lies beside it: model-00001-of-00004.safetensors.
fs::path index_or_itself(const fs::path& file) {
  const std::string name = file.filename().string();
  const std::size_t of = name.rfind("-of-");
  if (of == std::string::npos || of == 0) return file;
  const fs::path index =
      file.parent_path() / (name.substr(0, name.rfind('-', of - 1)) + std::string(kIndexEnding));
  std::error_code ignored;
  return fs::exists(index, ignored) && fs::exists(file, ignored) ? index : file;
}

}  // namespace

std::map<std::string, std::vector<std::string>> parse_shard_index(std::string_view json) {
  const auto index = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (index.is_discarded()) throw InputError("its index of shards is not valid JSON; download that again");
  if (!index.contains("weight_map") || !index["weight_map"].is_object())
    throw InputError(
        "it is no index of shards, which has a \"weight_map\"; give the model's folder, or model{}",
        kIndexEnding);
  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& [tensor, file] : index["weight_map"].items()) {
    const std::string name = file.is_string() ? file.get<std::string>() : "";
    const fs::path path(name);
    if (name.empty() || path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end())
      throw InputError("the index is damaged: tensor '{}' is not in a file beside it; download it again",
                       tensor);
    shards[name].push_back(tensor);
  }
  return shards;
}

Checkpoint::Checkpoint(const fs::path& path) {
  std::error_code ignored;
  const fs::path file = index_or_itself(fs::is_directory(path, ignored) ? weights_in(path) : path);
  folder_ = file.parent_path();
  if (file.extension() == ".json") {
    read_shards(file);
  } else {
    tensors_ = parse_safetensors(files_.emplace_back(file).bytes());
  }
}

ModelConfig Checkpoint::config() const {
  const fs::path path = folder_ / "config.json";
  if (std::error_code ignored; !fs::exists(path, ignored)) return {};
  const auto json =
      nlohmann::json::parse(read_file(path, kLargestIndex), nullptr, /*allow_exceptions=*/false);
  const auto number = [&](const char* key, const char* older_key) -> std::optional<double> {
    for (const char* name : {key, older_key}) {
      if (json.contains(name) && json[name].is_number()) return json[name].get<double>();
    }
    return std::nullopt;
  };
  ModelConfig config{.width = number("hidden_size", "n_embd"),
                     .heads = number("num_attention_heads", "n_head"),
                     .layers = number("num_hidden_layers", "n_layer")};
  for (const char* name : {"hidden_act", "activation_function"}) {
    if (json.contains(name) && json[name].is_string()) config.activation = json[name];
  }
  return config;
}

void Checkpoint::read_shards(const fs::path& index) {
  for (const auto& [name, listed] : parse_shard_index(read_file(index, kLargestIndex))) {
    const fs::path shard = index.parent_path() / name;
    std::error_code ignored;
    if (!fs::exists(shard, ignored))
      throw InputError("its shard {} is missing; download it to the same folder", name);
    try {
      StoredTensors held = parse_safetensors(files_.emplace_back(shard).bytes());
      for (const std::string& tensor : listed) {
        if (!held.contains(tensor))
          throw InputError("it lacks tensor '{}', which the index puts there; download both again", tensor);
        tensors_.insert(held.extract(tensor));
      }
    } catch (const InputError& error) {
      throw InputError("its shard {}: {}", name, error.what());
    }
  }
}

}  // namespace ampbench
