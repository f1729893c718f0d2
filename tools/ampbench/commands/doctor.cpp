#include "harness/backend/loader/open.h"
#include "harness/core/text.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/doctor/checks.h"
#include "tools/ampbench/version/version.h"

namespace ampbench {
namespace {

// The last word belongs to the device itself: versions can match, and kernels still be missing for a card.
Check try_device(const std::string& id, const std::string& fix) {
  try {
    const OpenDevice device = open_device(id);
    std::vector<std::string> versions;
    for (const auto& [name, version] : device.platform.software) {
      if (!name.ends_with("_path")) versions.push_back(fmt::format("{} {}", name, version));
    }
    return {id, Severity::ok,
            fmt::format("{} opens, with {}", device.platform.device.name, join(versions, ", "))};
  } catch (const Error& error) {
    const std::string message = error.what();
    return {id, Severity::problem, message.substr(0, message.find(". `ampbench doctor`")), fix};
  }
}

int examine() {
  std::vector<Check> checks{
      {"ampbench", Severity::ok, fmt::format("{}, commit {}", AMPBENCH_VERSION, source_commit())},
      try_device("cpu", "in the source tree, run: tools/quickstart")};
  const NvidiaSurvey survey = survey_nvidia();
  std::ranges::move(judge_nvidia(survey), std::back_inserter(checks));
  const auto problems = [&] { return std::ranges::count(checks, Severity::problem, &Check::severity); };
  const std::size_t worth_trying = problems() == 0 ? survey.cards.size() : 0;
  for (std::size_t i = 0; i < worth_trying; ++i)
    checks.push_back(try_device(fmt::format("cuda:{}", i),
                                "run nvidia-smi; if the card is well, run tools/quickstart on this machine"));
  const std::string indent(22, ' ');
  for (const Check& check : checks) {
    const char* word = std::array{"ok", "note", "PROBLEM"}.at(static_cast<std::size_t>(check.severity));
    fmt::print("{}", wrapped(check.found, fmt::format("{:<9}{:<13}", word, check.subject), indent));
    // On one line, so that it can be pasted.
    if (!check.fix.empty()) fmt::print("{}Fix: {}\n", indent, check.fix);
  }
  if (problems() > 0) {
    fmt::print("\n{} problem(s).\n", problems());
    return kFailed;
  }
  fmt::print("\nNo problems. `ampbench selftest` checks the arithmetic.\n");
  return kDone;
}

}  // namespace

Command doctor_command() {
  return {"doctor", "Say what was found, what does not match, and how to fix it.", {}, examine};
}

}  // namespace ampbench
