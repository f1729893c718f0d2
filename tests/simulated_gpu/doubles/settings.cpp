#include "tests/simulated_gpu/doubles/settings.h"

#include <array>

#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench::simulated {
namespace {

constexpr std::array<Card, 4> kCards{{
    {"K80", "Tesla K80", 37, 13, 11'997'020'160, 1536 << 10, 875, 2505},
    {"T4", "Tesla T4", 75, 40, 15'655'829'504, 4 << 20, 1590, 5001},
    {"A100", "NVIDIA A100-SXM4-80GB", 80, 108, 85'029'158'912, 40 << 20, 1410, 1593},
    {"H100", "NVIDIA H100 80GB HBM3", 90, 132, 85'029'158'912, 50 << 20, 1980, 2619},
}};

Card parse_card(const std::string& text) {
  std::vector<std::string> ids;
  for (const Card& card : kCards) {
    if (folded(text) == folded(card.id)) return card;
    ids.emplace_back(card.id);
  }
  throw InputError("AMPBENCH_SIMULATED_GPU is '{}'; set it to one of {}", printable(text), join(ids, ", "));
}

std::optional<std::size_t> parse_count(const std::string& text) {
  const auto number = parse_number(text);
  if (!number || !(*number >= 1 && *number < 1e18)) return std::nullopt;
  return static_cast<std::size_t>(*number);
}

std::optional<ProductFault> parse_product_fault(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string precision = text.substr(0, colon);
  const auto nth = parse_count(colon == std::string::npos ? "1" : text.substr(colon + 1));
  const bool known = precision == "fp32" || precision == "tf32" || precision == "fp16" ||
                     precision == "bf16" || precision == "fp8";
  if (!known || !nth) return std::nullopt;
  return ProductFault{precision, *nth};
}

bool add_fault(Faults& faults, const std::string& text) {
  const std::string value = text.substr(text.find('=') + 1);
  if (text.starts_with("memory=")) return (faults.memory_bytes = parse_count(value)).has_value();
  if (text.starts_with("sticky=")) return (faults.sticky = parse_product_fault(value)).has_value();
  if (text.starts_with("wrong-gemm=")) return (faults.wrong_gemm = parse_product_fault(value)).has_value();
  if (text.starts_with("start-error=")) {
    faults.start_error = static_cast<int>(parse_count(value).value_or(0));
    return faults.start_error > 0 && faults.start_error < 1000;
  }
  if (text.starts_with("gpus=")) {
    faults.gpus = static_cast<int>(parse_count(value).value_or(0));
    return faults.gpus > 0 && faults.gpus <= 16;
  }
  for (const auto& [name, flag] : {std::pair{"no-bias-heuristic", &faults.no_bias_heuristic},
                                   {"no-heuristic", &faults.no_heuristic},
                                   {"no-engine", &faults.no_engine},
                                   {"wrong-convolution", &faults.wrong_convolution},
                                   {"padded-rnn-weights", &faults.padded_rnn_weights},
                                   {"no-driver", &faults.no_driver},
                                   {"old-driver", &faults.old_driver},
                                   {"no-kernels", &faults.no_kernels},
                                   {"cupti-busy", &faults.cupti.busy},
                                   {"cupti-refuses", &faults.cupti.refuses},
                                   {"cupti-drops", &faults.cupti.drops},
                                   {"cupti-dies", &faults.cupti.dies},
                                   {"throttled", &faults.throttled}}) {
    if (text == name) return *flag = true;
  }
  return false;
}

}  // namespace

Settings parse_settings(const std::string& card, const std::string& faults, const std::string& warps) {
  Settings settings{parse_card(card)};
  for (const std::string& fault : split(faults, ',')) {
    if (add_fault(settings.faults, fault)) continue;
    throw InputError(
        "AMPBENCH_SIMULATED_FAULT has '{}'; choose from memory=BYTES, sticky=PRECISION[:N], "
        "wrong-gemm=PRECISION[:N], no-bias-heuristic, no-heuristic, no-driver, old-driver, start-error=CODE, "
        "no-kernels, throttled, no-engine, wrong-convolution, padded-rnn-weights, gpus=N, "
        "cupti-busy, cupti-refuses, cupti-drops, cupti-dies",
        printable(fault));
  }
  if (warps == "reversed") {
    settings.order = simt::WarpOrder::reversed;
  } else if (!warps.empty() && warps != "forward") {
    throw InputError("AMPBENCH_SIMULATED_WARPS is '{}'; set it to forward or reversed", printable(warps));
  }
  return settings;
}

Settings settings_from_environment() {
  return parse_settings(environment("AMPBENCH_SIMULATED_GPU"), environment("AMPBENCH_SIMULATED_FAULT"),
                        environment("AMPBENCH_SIMULATED_WARPS"));
}

}  // namespace ampbench::simulated
