#include "harness/checkpoint/safetensors.h"

#include <cstring>

#include "harness/checkpoint/safetensors_header.h"
#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

constexpr std::uint64_t kLargestHeader = 100'000'000;  // The format's own limit.

// 0 for a type that the format has gained since. Such a tensor is harmless until a layer asks for it.
std::uint64_t stored_size(const std::string& type) {
  static const std::map<std::string, std::uint64_t> sizes{
      {"F64", 8}, {"I64", 8}, {"U64", 8}, {"F32", 4}, {"I32", 4},  {"U32", 4},     {"F16", 2},    {"BF16", 2},
      {"I16", 2}, {"U16", 2}, {"I8", 1},  {"U8", 1},  {"BOOL", 1}, {"F8_E4M3", 1}, {"F8_E5M2", 1}};
  return sizes.contains(type) ? sizes.at(type) : 0;
}

[[noreturn]] void reject_other_format(std::string_view file) {
  if (file.empty()) throw InputError("it is empty; download it again");
  if (file.starts_with("version https://git-lfs"))
    throw InputError("it is a Git LFS pointer, not the weights; run `git lfs pull`");
  // A zip archive, or before PyTorch 1.6 a bare pickle, of any protocol.
  if (file.starts_with("PK\3\4") || (file.size() > 1 && file[0] == '\x80' && file[1] >= 2 && file[1] <= 5))
    throw InputError("it is {}", kPickleAndItsFix);
  if (file.starts_with("GGUF")) throw InputError("it is a GGUF file; give the model's safetensors");
  if (file.starts_with('{')) throw InputError("it is JSON; an index of shards must keep its ending, .json");
  throw InputError("it is not a safetensors file, or its header is damaged; download or save it again");
}

StoredTensor locate_tensor(const HeaderEntry& entry, std::string_view data) {
  if (!entry.type || !entry.shape || !entry.offsets || entry.offsets->size() != 2)
    throw InputError("the header is damaged at tensor '{}': it needs a dtype, a shape and two data_offsets",
                     entry.name);
  const auto begin = static_cast<std::uint64_t>(entry.offsets->front());
  const auto end = static_cast<std::uint64_t>(entry.offsets->back());
  std::uint64_t bytes = stored_size(*entry.type);
  const bool known_type = bytes > 0;
  bool too_large = false;
  for (const Index extent : *entry.shape) too_large |= __builtin_mul_overflow(bytes, extent, &bytes);
  if (begin > end || too_large || (known_type && bytes != end - begin)) {
    throw InputError("the header is damaged at tensor '{}': bytes {} to {} cannot hold {} of {}", entry.name,
                     begin, end, shape_text(*entry.shape), *entry.type);
  }
  if (end > data.size()) {
    throw InputError("tensor '{}' runs {} past the end, so the file is cut short; download it again",
                     entry.name, human_bytes(static_cast<double>(end - data.size())));
  }
  return {*entry.type, *entry.shape, data.substr(begin, end - begin)};
}

void reject_overlaps(const StoredTensors& tensors) {
  std::map<const char*, const StoredTensors::value_type*> by_start;
  const auto reject = [](const std::string& one, const std::string& other) {
    throw InputError("the header is damaged: tensors '{}' and '{}' overlap", one, other);
  };
  for (const auto& entry : tensors) {
    if (entry.second.bytes.empty()) continue;
    const auto [place, is_new] = by_start.emplace(entry.second.bytes.data(), &entry);
    if (!is_new) reject(place->second->first, entry.first);
  }
  const StoredTensors::value_type* last = nullptr;
  for (const auto& [start, entry] : by_start) {
    if (last != nullptr && start < last->second.bytes.data() + last->second.bytes.size())
      reject(last->first, entry->first);
    last = entry;
  }
}

}  // namespace

StoredTensors parse_safetensors(std::string_view file) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t length = 0;
  if (file.size() <= sizeof length) reject_other_format(file);
  std::memcpy(&length, file.data(), sizeof length);
  const std::string_view rest = file.substr(sizeof length);
  if (length > kLargestHeader || !rest.starts_with('{')) reject_other_format(file);
  if (length > rest.size())
    throw InputError("its header runs past the end, so the file is cut short or damaged; download it again");
  StoredTensors tensors;
  for (const HeaderEntry& entry : parse_safetensors_header(rest.substr(0, length))) {
    if (!tensors.emplace(entry.name, locate_tensor(entry, rest.substr(length))).second)
      throw InputError("the header is damaged: it lists tensor '{}' twice", entry.name);
  }
  reject_overlaps(tensors);
  return tensors;
}

std::vector<float> stored_values(const StoredTensor& tensor) {
  const bool half = tensor.type == "F16";
  if (tensor.type != "F32" && tensor.type != "BF16" && !half)
    throw InputError("it is {}, and weights must be F32, F16 or BF16; convert it", tensor.type);
  std::vector<float> values(tensor.bytes.size() / stored_size(tensor.type));
  if (tensor.type == "F32") {
    if (!values.empty()) std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
    return values;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &tensor.bytes[i * sizeof bits], sizeof bits);
    values[i] = half ? from_half_bits(bits) : from_bfloat_bits(bits);
  }
  return values;
}

}  // namespace ampbench
