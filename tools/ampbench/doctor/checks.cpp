#include "tools/ampbench/doctor/checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/catalogue/catalogue.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

constexpr const char* kRebuild = "in the source tree, run: tools/quickstart --fetch-cuda";

constexpr const char* kOldCard =
    "install CUDA 11.8 and cuDNN 8.5 from NVIDIA, as docs/old-cards.md shows, and build again";

std::string cuda_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

// As 910 for 9.10. Version 9 gave the major number one more digit.
int cudnn_release(int version) {
  return version >= 90000 ? version / 100 : version / 1000 * 100 + version % 1000 / 100;
}

// Of the major version that the build links, and one that still has the oldest card.
std::string cudnn_wheel(const NvidiaSurvey& survey) {
  int oldest = 1000;
  for (const DriverCard& card : survey.cards) oldest = std::min(oldest, card.capability);
  const bool linked_8 =
      std::ranges::count(survey.missing, "libcudnn.so.8") > 0 || survey.cudnn.version / 1000 == 8;
  return fmt::format("'nvidia-cudnn-cu{}{}'", survey.module_major,
                     oldest < 50   ? "==8.5.0.96"
                     : linked_8    ? "==8.*"
                     : oldest < 75 ? ">=9,<9.11"
                                   : "==9.*");
}

// In a folder of its own, since the toolkit's or conda's copy would win over one in site-packages.
std::string replace_cudnn(const NvidiaSurvey& survey) {
  return fmt::format(
      "pip install --no-deps --target cudnn {} && export "
      "AMPBENCH_CUDA_LIBRARY_PATH=$PWD/cudnn/nvidia/cudnn/lib",
      cudnn_wheel(survey));
}

Check judge_driver(const NvidiaSurvey& survey) {
  if (!survey.driver_present)
    return {"driver", Severity::note,
            "none, so only the CPU can be measured; explain, report, plan and accuracy all work"};
  if (survey.driver_cuda == 0) {
    return {"driver", Severity::problem, "its kernel module is loaded, but libcuda.so.1 is not found",
            "start the container with --gpus all (Docker) or --nv (Apptainer), or reinstall the driver"};
  }
  const std::string found = "supports CUDA " + cuda_text(survey.driver_cuda);
  if (survey.driver_cuda < 11000)
    return {"driver", Severity::problem, found + ", and 11.0 is the least", "install driver 450 or later"};
  if (survey.cards.empty()) {
    return {"driver", Severity::problem, found + ", but offers no GPU",
            "run nvidia-smi, and check CUDA_VISIBLE_DEVICES; under Slurm, ask for --gres=gpu:1"};
  }
  return {"driver", Severity::ok, found};
}

Check judge_card(const NvidiaSurvey& survey, const DriverCard& card, std::size_t index) {
  const GpuModel model{.name = card.name, .capability = card.capability};
  Check check{fmt::format("cuda:{}", index), Severity::ok,
              fmt::format("{}, compute capability {}", card.name, model.capability_text())};
  const int major = survey.module_major;
  const int release = cudnn_release(survey.cudnn.version);
  const bool dropped = (card.capability < 50 && major > 11) || (card.capability < 75 && major > 12);
  const bool too_new = card.capability >= 100 && major == 11;
  const bool cudnn_too_new =
      (card.capability < 75 && release > 910) || (card.capability < 50 && release > 805);
  const bool cudnn_too_old = release > 0 && release < (card.capability >= 100  ? 907
                                                       : card.capability >= 89 ? 806
                                                                               : 0);
  if (dropped || too_new) {
    check.found +=
        fmt::format(", needs CUDA {}, and this build has {}", software_needs(model).toolkit, major);
    check.fix = card.capability < 50 ? kOldCard : kRebuild;
  } else if (cudnn_too_new || cudnn_too_old) {
    check.found += fmt::format(", needs cuDNN {}", software_needs(model).cudnn);
    // Another major version has another file name, which only a new build asks for.
    const bool needs_other_major =
        card.capability < 50 ? release >= 900 : card.capability >= 100 && release < 900;
    check.fix = !needs_other_major ? replace_cudnn(survey) : card.capability < 50 ? kOldCard : kRebuild;
  }
  if (!check.fix.empty()) check.severity = Severity::problem;
  return check;
}

std::string wheels_for(const NvidiaSurvey& survey) {
  const int major = survey.module_major;
  // From CUDA 13 on, only cuDNN's wheel has the version in its name.
  const auto wheel = [&](const char* name) {
    return major < 13 ? fmt::format("nvidia-{}-cu{}", name, major)
                      : fmt::format("'nvidia-{}=={}.*'", name, major);
  };
  std::string command =
      fmt::format("pip install {} {} {}", wheel("cuda-runtime"), wheel("cublas"), wheel("cuda-nvrtc"));
  return survey.built_with_cudnn ? command + " " + cudnn_wheel(survey) : command;
}

void judge_libraries(const NvidiaSurvey& survey, Severity if_wrong, std::vector<Check>& checks) {
  if (!survey.missing.empty()) {
    checks.push_back({"libraries", if_wrong, "not found: " + join(survey.missing, ", "),
                      wheels_for(survey) + ", or name their folders in AMPBENCH_CUDA_LIBRARY_PATH"});
    return;
  }
  if (!survey.load_error.empty())
    return checks.push_back({"libraries", if_wrong, survey.load_error, kRebuild});
  for (const auto& [name, path] : survey.libraries) checks.push_back({name, Severity::ok, path});
  if (!survey.built_with_cudnn) {
    checks.push_back(
        {"cudnn", Severity::note, "built without it, so only linear, mlp and gpt2 run on a GPU", kRebuild});
  } else if (const int built_for = survey.cudnn.cuda / 1000;
             built_for != 0 && built_for != survey.module_major) {
    checks.push_back({"cudnn", built_for > survey.driver_cuda / 1000 ? if_wrong : Severity::note,
                      fmt::format("is for CUDA {}, and this build for {}", built_for, survey.module_major),
                      replace_cudnn(survey)});
  }
  if (!survey.libraries.contains("cupti")) {
    checks.push_back({"cupti", Severity::note, "not found, so runs have no kernel counts or GPU timelines",
                      survey.module_major < 13
                          ? fmt::format("pip install nvidia-cuda-cupti-cu{}", survey.module_major)
                          : fmt::format("pip install 'nvidia-cuda-cupti=={}.*'", survey.module_major)});
  }
}

}  // namespace

std::vector<Check> judge_nvidia(const NvidiaSurvey& survey) {
  std::vector<Check> checks{judge_driver(survey)};
  for (std::size_t i = 0; i < survey.cards.size(); ++i)
    checks.push_back(judge_card(survey, survey.cards[i], i));
  const Severity if_wrong = survey.driver_present ? Severity::problem : Severity::note;
  if (survey.module_major == 0) {
    checks.push_back({"CUDA module", if_wrong, "none: this ampbench was built without a CUDA toolkit",
                      survey.driver_present ? kRebuild : ""});
    return checks;
  }
  const std::string built = fmt::format("built for CUDA {}", survey.module_major);
  if (survey.driver_cuda > 0 && survey.driver_cuda / 1000 < survey.module_major) {
    checks.push_back({"CUDA module", Severity::problem, built + ", which is newer than the driver",
                      std::string(kRebuild) + "; or update the driver"});
  } else {
    checks.push_back({"CUDA module", Severity::ok, built});
  }
  judge_libraries(survey, if_wrong, checks);
  return checks;
}

}  // namespace ampbench
