#include "tools/ampbench/runner/request.h"

#include <algorithm>
#include <cstdio>

#include "harness/backend/loader/open.h"
#include "harness/core/exit_code.h"
#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "reports/cluster/cluster.h"
#include "reports/terminal.h"
#include "tools/ampbench/runner/device_run.h"
#include "tools/ampbench/runner/supervisor.h"
#include "tools/ampbench/runner/worker.h"

namespace ampbench {
namespace {

std::vector<std::string> chosen_devices(const std::string& choice) {
  if (folded(choice) == kAllDevices) return probe_all_devices();
  try {
    parse_device(choice);
  } catch (const InputError& error) {
    throw InputError("{}, {}", error.what(), kAllDevices);
  }
  return {choice};
}

void print_report_path(const std::filesystem::path& path) {
  fmt::print("\nReport: {}\n", printable(path.string()));
}

int run_on_one(const RunRequest& request, const std::string& device) {
  DeviceRun run(request, probe_device(device));
  run.claim_folder(chosen_folder(request.out));
  const int code = run.measure();
  if (!run.results().cases.empty()) print_report_path(run.report_path());
  return code;
}

// A card that cannot be used is what a check of a node is looking for, so the others go on.
int run_on_each(const RunRequest& request, const std::vector<std::string>& devices) {
  int code = kDone;
  const auto skip = [&](const std::string& device, const Error& error) {
    fmt::print(stderr, "ampbench: {}: {}\n", device, printable(error.what()));
    code = kFailed;
  };
  std::vector<std::unique_ptr<DeviceRun>> runs;
  for (const std::string& device : devices) {
    std::optional<Platform> platform;
    try {
      platform = probe_device(device);
    } catch (const Error& error) {
      skip(device, error);
    }
    if (platform) runs.push_back(std::make_unique<DeviceRun>(request, *platform));
  }
  if (runs.empty())
    throw InputError("none of the {} GPUs can be used; `ampbench doctor` may say why", devices.size());

  const std::filesystem::path folder = chosen_folder(request.out);
  const OutputFolder out(folder, request.overwrite || request.resume);
  if (std::filesystem::exists(folder / "results.json"))
    throw InputError("{} holds a run on one device; choose another --out", folder.string());
  for (const auto& run : runs) run->claim_folder(folder / device_folder(run->results().platform.device.id));
  std::vector<Results> all;
  for (const auto& run : runs) {
    if (interrupt_requested()) return kInterrupted;
    const std::string id = run->results().platform.device.id;
    fmt::print("{}{}\n", run == runs.front() ? "" : "\n", id);
    std::fflush(stdout);
    try {
      code = std::max(code, run->measure());
    } catch (const Error& error) {
      skip(id, error);
    }
    all.push_back(run->results());
    out.save_report(all);
  }
  for (const std::string& note : slow_card_notes(all)) fmt::print("\n{}", wrapped(note, "", "  "));
  print_report_path(out.report_path());
  return code;
}

}  // namespace

Flag workers_flag(std::string& text) {
  return {"--workers", "N",
          "Spread the rounds over N fresh processes in turn, so that `compare` knows the noise between runs. "
          "It is not the DataLoader's num_workers (default: 5; 1 for a script, the default suite, --profile "
          "and --budget 0)",
          &text};
}

std::optional<int> parse_workers(const std::string& text) {
  if (text.empty()) return std::nullopt;
  return static_cast<int>(whole_value("--workers", text, {1, 100}));
}

std::string chosen_folder(const std::string& out) {
  return out.empty() ? unused_folder("ampbench-results/" + utc_now("%Y%m%d-%H%M%S")) : out;
}

void refuse_trace_without_cupti() {
  throw InputError(
      "--trace records through CUPTI, which --no-cupti and --profile turn off; drop one of them");
}

int carry_out(const RunRequest& request) {
  if (request.trace && (!request.cupti || request.common.profile)) refuse_trace_without_cupti();
  if (request.resume && request.overwrite) throw InputError("pass either --resume or --overwrite");
  if (request.resume && request.out.empty())
    throw InputError("--resume needs the run's folder; pass --out DIR");
  const std::vector<std::string> devices = chosen_devices(request.device);
  return devices.size() == 1 ? run_on_one(request, devices[0]) : run_on_each(request, devices);
}

}  // namespace ampbench
