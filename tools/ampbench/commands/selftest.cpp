#include <algorithm>
#include <cstdio>

#include "harness/backend/check/op_case.h"
#include "harness/backend/loader/open.h"
#include "harness/core/flag_values.h"
#include "reports/json/fixture_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {
namespace {

struct SelftestFlags {
  FlagTexts precision, against;
  std::string device = "auto";
  bool quick = false;
};

class Tally {
 public:
  void run(const std::string& name, const std::function<std::optional<std::string>()>& check) {
    std::optional<std::string> failure;
    try {
      failure = check();
    } catch (const Unsupported& refusal) {
      ++skipped_[refusal.what()];
      return;
    } catch (const DeviceLost& error) {
      throw Error("in '{}': {}", name, error.what());
    } catch (const Error& error) {
      failure = error.what();
    }
    if (!failure) {
      ++passed_;
      return;
    }
    ++failed_;
    fmt::print("{}", wrapped("FAILED " + name + ": " + *failure, "", "  "));
    std::fflush(stdout);  // The next check may hang or crash.
  }

  [[nodiscard]] int finish() const {
    int skipped = 0;
    for (const auto& [reason, count] : skipped_) {
      fmt::print("{}", wrapped(fmt::format("Skipped {}: {}", count, reason), "", "  "));
      skipped += count;
    }
    fmt::print("{} passed, {} failed, {} skipped\n", passed_, failed_, skipped);
    return failed_ > 0 || passed_ == 0 ? kFailed : kDone;
  }

 private:
  int passed_ = 0, failed_ = 0;
  std::map<std::string, int> skipped_;
};

std::vector<std::filesystem::path> fixture_files(const FlagTexts& paths) {
  std::vector<std::filesystem::path> files;
  for (const std::string& path : paths) {
    if (!std::filesystem::is_directory(path)) {
      files.emplace_back(path);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    }
  }
  if (files.empty()) throw InputError("--against holds no .json file; tools/make-fixtures writes them");
  std::ranges::sort(files);
  return files;
}

void check_fixtures(Backend& backend, const FlagTexts& paths, const std::vector<Precision>& precisions,
                    Tally& tally) {
  for (const auto& file : fixture_files(paths)) {
    const Fixture fixture = read_fixture(file);
    if (std::ranges::count(precisions, fixture.precision) == 0) continue;
    std::vector<CaseSpec> ways;
    try {
      for (const StepSettings& settings : fixture_settings(fixture)) ways.push_back({.settings = settings});
    } catch (const InputError& error) {
      tally.run(file.stem().string(), [&] { return std::string(error.what()); });
    }
    for (const CaseSpec& way : ways) {
      tally.run(fmt::format("{} as {}", file.stem().string(), case_label(way, ways)),
                [&] { return replay_fixture(backend, fixture, way.settings); });
    }
  }
}

int run_selftest(const SelftestFlags& flags) {
  std::vector<Precision> precisions = without_as_is(enum_list<Precision>("--precision", flags.precision));
  if (precisions.empty())
    precisions = {Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16, Precision::fp8};
  const OpenDevice device = open_device(flags.device);
  Backend& backend = *device.backend;
  fmt::print("Checking {}{} against {}\n", device.platform.source == "simulated" ? "a simulated " : "",
             printable(device.platform.device.name),
             flags.against.empty() ? "the FP64 reference" : "PyTorch's values");
  Tally tally;
  if (!flags.against.empty()) {
    check_fixtures(backend, flags.against, precisions, tally);
    return tally.finish();
  }
  std::vector<std::pair<Precision, OpCase>> tests;
  for (const Precision precision : precisions) {
    for (OpCase& test : op_cases(precision, flags.quick ? Depth::quick : Depth::full))
      tests.emplace_back(precision, std::move(test));
  }
  // cuDNN compiles each fused attention for up to a second, and no other result should wait for that.
  std::ranges::stable_partition(
      tests, [](const auto& test) { return !std::holds_alternative<FusedAttention>(test.second.ops.at(0)); });
  for (const auto& test : tests) {
    tally.run(test.second.name, [&] {
      backend.supports(test.first).require();
      return check_case(backend, test.second);
    });
  }
  return tally.finish();
}

}  // namespace

Command selftest_command() {
  const auto flags = std::make_shared<SelftestFlags>();
  return {"selftest",
          "Check every operation on a device against the reference.",
          {{"--device", "DEVICE", "auto (default), cpu, cuda:N", &flags->device},
           {"--precision", "LIST", "Only these (default: fp32,tf32,fp16,bf16,fp8)", &flags->precision},
           {"--quick", "", "Only the cases that `run` checks first", &flags->quick},
           {"--against", "PATH", "Replay PyTorch fixtures instead: a file or a folder", &flags->against}},
          [flags] { return run_selftest(*flags); }};
}

}  // namespace ampbench
