#include <algorithm>
#include <set>

#include "harness/core/text.h"
#include "harness/findings/rules.h"
#include "reports/cluster/cluster.h"

namespace ampbench {
namespace {

// Such as "2,5-9": the numbers from 1 to `count` that are not `present`, as sbatch's --array takes them.
std::string gaps_text(const std::set<int>& present, int count) {
  std::vector<std::string> gaps;
  Index first = 1;
  const auto end_gap = [&](Index last) {
    if (first <= last)
      gaps.push_back(first == last ? std::to_string(last) : fmt::format("{}-{}", first, last));
    first = last + 2;
  };
  for (const int index : present) end_gap(index - 1);
  end_gap(count);
  return join(gaps, ",");
}

void append_shard(Results& merged, const Results& shard) {
  merged.cases.insert(merged.cases.end(), shard.cases.begin(), shard.cases.end());
  merged.findings.insert(merged.findings.end(), shard.findings.begin(), shard.findings.end());
  merged.advice.insert(merged.advice.end(), shard.advice.begin(), shard.advice.end());
  merged.complete = merged.complete && shard.complete;
}

}  // namespace

std::vector<Results> merge_shards(Runs runs) {
  struct Whole {
    std::size_t place;
    std::set<int> indices;
  };
  std::vector<Results> merged;
  std::map<std::string, std::vector<Whole>> by_sweep;
  for (const Results& run : runs) {
    if (!run.shard) {
      merged.push_back(run);
      continue;
    }
    const DeviceInfo& device = run.platform.device;
    auto& wholes =
        by_sweep[fmt::format("{}/{} {} {}", run.sweep, run.shard->count, device.processors, device.name)];
    // A shard that ran twice starts another whole.
    const auto whole = std::ranges::find_if(
        wholes, [&](const Whole& other) { return !other.indices.contains(run.shard->index); });
    if (whole == wholes.end()) {
      wholes.push_back({merged.size(), {run.shard->index}});
      merged.push_back(run);
    } else {
      whole->indices.insert(run.shard->index);
      append_shard(merged[whole->place], run);
    }
  }
  for (const auto& entry : by_sweep) {
    for (const Whole& whole : entry.second) rank_findings(merged[whole.place].findings);
  }
  return merged;
}

std::vector<std::string> shard_notes(Runs runs) {
  struct Tally {
    std::string command;
    std::set<int> present, finished;
  };
  std::map<std::pair<std::string, int>, Tally> sweeps;
  for (const Results& run : runs) {
    if (!run.shard) continue;
    Tally& tally = sweeps.try_emplace({run.sweep, run.shard->count}, Tally{run.command}).first->second;
    tally.present.insert(run.shard->index);
    if (run.complete) tally.finished.insert(run.shard->index);
  }
  std::vector<std::string> notes;
  for (const auto& [key, tally] : sweeps) {
    const int count = key.second;
    const std::string which = sweeps.size() > 1 ? fmt::format(", in the sweep of `{}`", tally.command) : "";
    if (const std::string missing = gaps_text(tally.present, count); !missing.empty())
      notes.push_back(
          fmt::format("Missing shards: {} of {}{}. Run them, and report again.", missing, count, which));
    std::vector<std::string> unfinished;
    for (const int index : tally.present) {
      if (!tally.finished.contains(index)) unfinished.push_back(std::to_string(index));
    }
    if (!unfinished.empty()) {
      notes.push_back(
          fmt::format("Unfinished shards: {} of {}{}. If they have stopped, run them with --resume.",
                      join(unfinished, ","), count, which));
    }
  }
  return notes;
}

}  // namespace ampbench
