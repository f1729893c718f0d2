#include "harness/timeline/readers/kineto_processes.h"

#include <algorithm>
#include <set>

#include "harness/timeline/readers/json_text.h"

namespace ampbench::timeline {
namespace {

// The rows that made calls; or with no calls at all, those that have ranges.
std::set<std::uint16_t> process_rows(const Timeline& timeline) {
  std::set<std::uint16_t> calling;
  std::set<std::uint16_t> all;
  for (const HostEvent& event : timeline.host) {
    all.insert(event.process);
    if (event.kind == HostEvent::Kind::call) calling.insert(event.process);
  }
  return calling.empty() ? all : calling;
}

// Each process counts its correlations from the same start, so they repeat. The nth piece of work with a
// number goes to the nth call with it. That errs where ranks overtake each other, so where each has a GPU row
// of its own, the row's majority decides.
void give_work_to_launchers(Timeline& timeline, const std::set<std::uint16_t>& processes) {
  struct Launchers {
    std::vector<std::uint16_t> processes;
    std::size_t taken = 0;
  };
  std::unordered_map<Correlation, Launchers> launchers;
  for (const HostEvent& event : timeline.host) {
    if (event.kind == HostEvent::Kind::call && event.correlation != 0)
      launchers[event.correlation].processes.push_back(event.process);
  }
  using Row = std::pair<std::uint16_t, std::uint16_t>;
  std::map<Row, std::map<std::uint16_t, std::size_t>> votes;
  std::vector<std::optional<std::uint16_t>> owners;
  for (const GpuEvent& event : timeline.gpu) {
    auto& owner = owners.emplace_back();
    const auto found = launchers.find(event.correlation);
    if (found == launchers.end()) continue;
    Launchers& those = found->second;
    owner = those.processes[those.taken++ % those.processes.size()];
    ++votes[{event.process, event.device}][*owner];
  }
  std::map<Row, std::uint16_t> majority;
  for (const auto& [row, counts] : votes)
    majority[row] =
        std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
  const bool rows_are_shared = votes.size() < processes.size();
  for (std::size_t i = 0; i < owners.size(); ++i) {
    GpuEvent& event = timeline.gpu[i];
    const auto of_row = majority.find({event.process, event.device});
    const std::uint16_t usual = of_row != majority.end() ? of_row->second : *processes.begin();
    event.process = rows_are_shared ? owners[i].value_or(usual) : usual;
  }
}

}  // namespace

std::uint16_t KinetoProcesses::row_of(TimelineBuilder& builder, const Record& record) {
  const std::uint16_t row = builder.process(pids_.add(record[Field::pid].substr(0, 64)));
  if (record.has(Field::rank)) {
    const std::int64_t rank = parse_integer(record[Field::rank]).value_or(-1);
    if (rank >= 0 && rank < 1 << 24) ranks_.try_emplace(row, static_cast<int>(rank));
  }
  return row;
}

void KinetoProcesses::settle(Timeline& timeline, std::optional<int> rank) const {
  if (pids_.size() == 1 && timeline.origin == Origin::ampbench) return;  // Ours state their processes.
  const std::set<std::uint16_t> processes = process_rows(timeline);
  if (processes.size() > 1) {
    give_work_to_launchers(timeline, processes);
    timeline.ranks = ranks_;
    return;
  }
  for (HostEvent& event : timeline.host) event.process = 0;
  for (GpuEvent& event : timeline.gpu) event.process = 0;
  if (rank) timeline.ranks[0] = *rank;
}

}  // namespace ampbench::timeline
