#include <algorithm>
#include <cctype>
#include <cmath>

#include "harness/catalogue/catalogue.h"
#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/tensor_cores.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

using Words = std::vector<std::string>;

// A card's name, taken apart.
struct ModelName {
  Words model;       // Such as {"4070", "ti", "super"}. A laptop's chip and a MIG slice have further words.
  std::string form;  // "sxm", "pcie" or "nvl", where it says.
  double memory_gb = 0;
};

// In lower case. "RTX3090Ti" is three words, and "40 GB" is one.
Words name_words(const std::string& name) {
  std::string plain;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    plain += std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  for (const std::string_view word : {"rtx", "gtx", "pro", "ada", "super", "sxm", "pcie", "nvl"}) {
    for (std::size_t at = plain.find(word); at != std::string::npos;
         at = plain.find(word, at + 2 + word.size())) {
      if (word != "sxm") plain.insert(at + word.size(), " ");
      plain.insert(at, " ");
    }
  }
  Words words;
  for (const std::string& word : split(plain, ' ')) {
    if ((word == "gb" || word == "gib") && !words.empty() && parse_number(words.back())) {
      words.back() += "gb";
    } else if (word.size() > 2 && word.ends_with("ti")) {
      words.insert(words.end(), {word.substr(0, word.size() - 2), "ti"});
    } else {
      words.push_back(word);
    }
  }
  return words;
}

ModelName model_name(const std::string& name) {
  static const Words fillers = split(
      "nvidia tesla geforce rtx gtx gpu per die hgx generation blackwell workstation edition ac lhr", ' ');
  ModelName parts;
  for (const std::string& word : name_words(name)) {
    const std::size_t unit = word.find_first_not_of("0123456789");
    if (unit > 0 && unit != std::string::npos && (word.substr(unit) == "gb" || word.substr(unit) == "g")) {
      parts.memory_gb = parse_number(word.substr(0, unit)).value_or(0);
    } else if (word.starts_with("sxm") || word == "dgxs") {
      parts.form = "sxm";
    } else if (word == "pcie" || word == "nvl") {
      parts.form = word;
    } else if (word == "maxq") {
      parts.model.insert(parts.model.end(), {"max", "q"});
    } else if (!word.starts_with("hbm") && std::ranges::count(fillers, word) == 0) {
      parts.model.push_back(word);
    }
  }
  if (parts.model == Words{"dgx", "spark"}) parts.model = {"gb10"};
  // A GH200's driver gives the size of the CPU's memory, unless the GPU has the larger one of its two.
  if (parts.model == Words{"gh200"} && parts.memory_gb != 144) parts.memory_gb = 0;
  return parts;
}

// The entries of that model and form, whatever their memory.
std::vector<const GpuModel*> variants_of(const ModelName& wanted) {
  static const std::vector<ModelName> names = [] {
    std::vector<ModelName> list;
    for (const GpuModel& gpu : listed_gpus()) list.push_back(model_name(gpu.name));
    return list;
  }();
  std::vector<const GpuModel*> variants;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].model == wanted.model &&
        (wanted.form.empty() || names[i].form.empty() || names[i].form == wanted.form))
      variants.push_back(&listed_gpus()[i]);
  }
  return variants;
}

// Makers count in GB and drivers in GiB, less what they keep for themselves.
bool has_memory(const GpuModel& gpu, double memory_gb) {
  return std::abs(memory_gb - gpu.memory_gb) < 0.12 * gpu.memory_gb;
}

std::optional<GpuModel> listed_as(const std::string& name) {
  const ModelName wanted = model_name(name);
  for (const GpuModel* gpu : variants_of(wanted)) {
    if (wanted.memory_gb == 0 || has_memory(*gpu, wanted.memory_gb)) return *gpu;
  }
  return std::nullopt;
}

GpuModel unlisted(const std::string& name, int capability) {
  return {.name = name,
          .capability = capability,
          .tensor_cores = has_tensor_cores(name, capability),
          .source = "implied by its architecture",
          .listed = false};
}

// 0 if the name is of no family that we know.
int implied_capability(const std::string& name) {
  std::string digits = folded(name);
  if (digits.starts_with("sm") || (digits.find('.') != std::string::npos && parse_number(digits))) {
    std::erase(digits, '.');
    const auto number = parse_number(digits.substr(digits.starts_with("sm") ? 2 : 0));
    return number && *number >= 35 && *number < 200 ? static_cast<int>(*number) : 0;
  }
  const Words words = model_name(name).model;
  if (words.empty()) return 0;
  if (words[0] == "quadro" && digits.find("rtx") != std::string::npos) return 75;
  if (words[0] == "pro" && words.size() > 1) return 120;
  if (std::ranges::count(words, "ada") > 0) return 89;
  for (const GpuModel& gpu : listed_gpus()) {
    // "RTX 6000" and "TITAN" are names in several generations.
    const Words own = model_name(gpu.name).model;
    if (own[0] == words[0] && own.back() != "ada" && own[0] != "titan") return gpu.capability;
  }
  for (const auto& [capability, models] : {std::pair{35, "k20 k40"},
                                           {52, "m60 970 980"},
                                           {61, "1050 1060 1070"},
                                           {70, "v100s gv100"},
                                           {80, "a800"},
                                           {86, "a2 a16 a2000 a4500"},
                                           {89, "l20 4050"},
                                           {90, "h20 h800"},
                                           {100, "b100"},
                                           {120, "5050"}}) {
    if (std::ranges::count(split(models, ' '), words[0]) > 0) return capability;
  }
  return 0;
}

}  // namespace

GpuModel find_gpu(const std::string& name) {
  constexpr std::size_t kLargestGpuFile = 1 << 16;
  if (folded(name).ends_with(".toml")) return parse_gpu_file(read_file(name, kLargestGpuFile), name);
  if (const auto gpu = listed_as(name)) return *gpu;
  if (const int capability = implied_capability(name)) return unlisted(name, capability);
  Words names;
  for (const GpuModel& gpu : listed_gpus()) {
    const std::string model = join(model_name(gpu.name).model, " ");
    if (std::ranges::count(names, model) == 0) names.push_back(model);
  }
  const std::string hint = suggestion(name, names);
  throw InputError(
      "unknown GPU '{}'{} `ampbench devices all` lists the catalogue. For another card, give its compute "
      "capability, such as sm_86, or a FILE.toml with its figures",
      name, hint.starts_with("; did you mean") ? hint.substr(0, hint.find('?') + 1) : ".");
}

GpuModel gpu_named(const std::string& name, int capability) {
  std::optional<GpuModel> gpu = listed_as(name);
  if (!gpu || (capability != 0 && gpu->capability != capability)) return unlisted(name, capability);
  gpu->name = name;
  return *gpu;
}

GpuModel gpu_like(const DeviceInfo& device) {
  const auto capability =
      static_cast<int>(std::lround(10 * parse_number(device.compute_capability).value_or(0)));
  // A model's variants differ in SMs or memory, and so does a slice of one.
  for (const GpuModel* gpu : variants_of(model_name(device.name))) {
    if (gpu->capability == capability && gpu->processors == device.processors &&
        has_memory(*gpu, static_cast<double>(device.memory_bytes) / (1 << 30)))
      return *gpu;
  }
  return unlisted(device.name, capability);
}

std::optional<CudnnDescription> cudnn_description(const GpuModel& gpu) {
  std::optional<CudnnDescription> found;
  for (const auto& [file, json] : cudnn_description_files()) {
    const Words parts = split(file, '.');
    const std::vector<const GpuModel*> described = variants_of(model_name(parts[0]));
    if (std::ranges::count(described, gpu.name, &GpuModel::name) > 0 && (!found || parts[1] == "card"))
      found = {json, parts[1]};
  }
  return found;
}

}  // namespace ampbench
