#include "harness/timeline/ranks.h"

#include <fmt/format.h>

#include <set>

namespace ampbench::timeline {
namespace {

// So that rank10 follows rank9.
std::string with_numbers_padded(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  std::string padded;
  while (!name.empty()) {
    const std::string_view digits = name.substr(0, name.find_first_not_of(kDigits));
    padded += digits.empty() ? std::string(1, name[0]) : fmt::format("{:0>20}", digits);
    name.remove_prefix(std::max<std::size_t>(1, digits.size()));
  }
  return padded;
}

void add_totals(Totals& sum, const Totals& more) {
  for (const auto count :
       {&Totals::kernels, &Totals::memcpys, &Totals::memsets, &Totals::sync_calls, &Totals::graph_ranges})
    sum.*count += more.*count;
  for (const auto time : {&Totals::kernel_us, &Totals::sync_us, &Totals::graph_us}) sum.*time += more.*time;
  // Each file has a clock of its own.
  for (const auto time : {&Totals::busy_us, &Totals::gpu_span_us})
    sum.*time = std::max(sum.*time, more.*time);
  sum.profiler_steps = std::max(sum.profiler_steps, more.profiler_steps);
  for (const auto& [kind, total] : more.classes) {
    sum.classes[kind].count += total.count;
    sum.classes[kind].us += total.us;
  }
}

std::string doubt_about(const Ranks& ranks) {
  std::set<std::pair<std::string, bool>> kinds;
  std::set<int> world_sizes;
  for (const auto& [rank, analysis] : ranks.analyses) {
    kinds.emplace(analysis.gpu ? analysis.gpu->name : "", analysis.clues.trains);
    world_sizes.insert(analysis.world_size);
  }
  if (world_sizes.size() > 1 || (ranks.numbered_by_file && kinds.size() > 1))
    return "these traces do not look like ranks of one job; to compare two runs, give their files one by one";
  if (!ranks.numbered_by_file && *world_sizes.begin() > std::ssize(ranks.analyses))
    return fmt::format("these are {} of the job's {} ranks, so the slowest may not be among them",
                       ranks.analyses.size(), *world_sizes.begin());
  return "";
}

// tensorboard_trace_handler writes WORKER.TIME.pt.trace.json for each cycle of the profiler's schedule.
std::string without_its_time(const std::string& file) {
  constexpr std::size_t kShortestTime = 10;  // In digits. A rank's number is shorter.
  const std::string stem = file.substr(0, file.rfind(".pt.trace.json"));
  const std::size_t dot = stem.find_last_not_of("0123456789");
  const bool has_time = dot != std::string::npos && stem[dot] == '.' && stem.size() - dot > kShortestTime;
  return has_time ? stem.substr(0, dot) : file;
}

// A worker's cycles are not ranks, and the last is the furthest from warm-up.
void drop_earlier_cycles(std::vector<NamedAnalysis>& all) {
  const auto worker_of = [](const NamedAnalysis& one) {
    return std::pair(without_its_time(one.file), one.analysis.rank);
  };
  std::map<std::pair<std::string, std::optional<int>>, std::string> last;
  for (const NamedAnalysis& one : all) last[worker_of(one)] = std::max(last[worker_of(one)], one.file);
  if (std::erase_if(all, [&](const NamedAnalysis& one) { return one.file != last[worker_of(one)]; }) == 0)
    return;
  for (NamedAnalysis& one : all)
    one.analysis.warnings.emplace_back(
        "the profiler saved several cycles, and only the last is used; name a file for another");
}

}  // namespace

Analysis rank_to_describe(std::vector<NamedAnalysis> all, std::optional<Ranks>& ranks) {
  drop_earlier_cycles(all);
  if (all.size() == 1) return std::move(all[0].analysis);
  std::ranges::stable_sort(all, {}, [](const NamedAnalysis& one) { return with_numbers_padded(one.file); });
  Totals totals;
  std::set<std::string> files, warnings;
  std::set<std::optional<int>> stated;
  for (const auto& [file, analysis] : all) {
    if (files.insert(file).second) add_totals(totals, analysis.totals);
    warnings.insert(analysis.warnings.begin(), analysis.warnings.end());
    stated.insert(analysis.rank);
  }
  const bool has_numbers = stated.size() > 1 && !stated.contains(std::nullopt);
  const auto folder_of = [](const std::string& file) { return file.substr(0, file.rfind('/') + 1); };
  if (!has_numbers && folder_of(*files.begin()) != folder_of(*files.rbegin()))
    warnings.emplace(
        "traces in several folders are taken for ranks of one job; if they are separate runs, name one "
        "folder");
  std::map<int, Analysis*> by_rank;
  for (NamedAnalysis& one : all) {
    const int rank = has_numbers ? one.analysis.rank.value_or(0) : static_cast<int>(by_rank.size());
    by_rank[rank] = &one.analysis;
  }
  if (by_rank.size() < all.size())
    warnings.emplace("some ranks have several traces, and the last of each by name is used");
  ranks = {.numbered_by_file = !has_numbers && files.size() > 1};
  for (const auto& [rank, analysis] : by_rank) {
    const StepProfile& profile = analysis->profile;
    ranks->list.push_back({.rank = rank,
                           .step_ms = profile.step_ms,
                           .busy_ms = profile.busy_ms,
                           .communication_ms = profile.exposed_communication_ms});
    for (const auto& [name, ms] : analysis->busy.collective_ms)
      ranks->collective_ms[name] += ms / static_cast<double>(by_rank.size());
  }
  std::vector<RankFigures> by_time = ranks->list;
  std::ranges::stable_sort(by_time, std::greater(), &RankFigures::own_ms);
  ranks->slowest = by_time[0].rank;
  ranks->skew_ms = by_time[0].own_ms() - by_time.back().own_ms();
  for (const auto& [rank, analysis] : by_rank) ranks->analyses[rank] = std::move(*analysis);
  if (std::string doubt = doubt_about(*ranks); !doubt.empty()) warnings.insert(std::move(doubt));
  const RankFigures& median = by_time[by_time.size() / 2];
  const int rank =
      median.communication_ms >= 0.1 * median.step_ms && median.step_ms > 0 ? median.rank : ranks->slowest;
  Analysis described = ranks->analyses.at(rank);
  described.rank = rank;
  described.totals = totals;
  described.warnings.assign(warnings.begin(), warnings.end());
  return described;
}

}  // namespace ampbench::timeline
