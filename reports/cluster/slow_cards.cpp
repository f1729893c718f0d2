#include <algorithm>
#include <set>

#include "harness/core/text.h"
#include "harness/results/run_noise.h"
#include "reports/cluster/cluster.h"

namespace ampbench {
namespace {

constexpr double kSlowCard = 1.05;  // Healthy cards of one model differ by a few percent.

struct CardTime {
  std::size_t run;
  const CaseResult* result;
  [[nodiscard]] const Stat& step() const { return result->timing->step_ms; }
  [[nodiscard]] double ms() const { return step().median; }
};

// One run's cases, each against the typical card's.
struct Standing {
  std::vector<double> ratios;
  std::size_t clearly_slower = 0;
  std::set<std::string> throttling, other_software;
};

bool moved_card(const Results& run) {
  return std::ranges::any_of(run.resumed, [&](const Resumption& later) {
    return later.host != run.host || later.uuid != run.platform.device.uuid;
  });
}

// Each list has one case's times on one model of card.
std::vector<std::vector<CardTime>> like_times(Runs runs) {
  std::vector<std::vector<CardTime>> lists;
  std::map<std::string, std::vector<std::size_t>> places;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const DeviceInfo& device = runs[run].platform.device;
    if (runs[run].platform.source != "measured") continue;
    for (const auto* cases : {&runs[run].yardstick, &runs[run].cases}) {
      const bool yardstick = cases == &runs[run].yardstick;
      if (!yardstick && moved_card(runs[run])) continue;
      for (const CaseResult& result : *cases) {
        // A launch-bound step times the host.
        if (!result.timing || result.timing->launch_bound) continue;
        auto& near = places[fmt::format("{}\n{} {} {}\n{}", device.name, device.processors, yardstick,
                                        result.spec.batch, model_key(result))];
        auto place = std::ranges::find_if(
            near, [&](std::size_t i) { return lists[i][0].result->spec == result.spec; });
        if (place == near.end()) {
          place = near.insert(place, lists.size());
          lists.emplace_back();
        }
        lists[*place].push_back({run, &result});
      }
    }
  }
  return lists;
}

// The risk of naming a healthy card is divided among the runs.
bool is_clearly_slower(const CardTime& own, const CardTime& typical, Runs runs) {
  const Shift shift = shift_between({{&runs[typical.run], typical.result}}, {{&runs[own.run], own.result}},
                                    Yardsticks::are_ignored);
  return shift.all > shift.margin(0.05 / static_cast<double>(runs.size()));
}

// A processor has no UUID.
bool is_one_card(const Results& one, const Results& other) {
  const DeviceInfo& device = one.platform.device;
  if (device.kind == "cpu" && device.uuid.empty()) return !one.host.empty() && one.host == other.host;
  return !device.uuid.empty() && device.uuid == other.platform.device.uuid;
}

void add_to_standing(Standing& standing, const CardTime& own, const CardTime& typical, Runs runs) {
  standing.ratios.push_back(own.ms() / typical.ms());
  if (is_clearly_slower(own, typical, runs)) ++standing.clearly_slower;
  if (const auto& clocks = own.result->clocks)
    standing.throttling.insert(clocks->throttling.begin(), clocks->throttling.end());
  const auto& theirs = runs[typical.run].platform.software;
  for (const auto& [name, version] : runs[own.run].platform.software) {
    if (!name.ends_with("_path") && theirs.contains(name) && theirs.at(name) != version)
      standing.other_software.insert(name);
  }
}

std::string slow_sentence(const std::string& name, const Results& run, const Standing& standing) {
  const std::string place = place_text(run);
  const std::size_t cases = standing.ratios.size();
  std::string text = fmt::format(
      "{}{} is slower than others of its model: {:.2f}x as long, over {} shared case{}.", name,
      place.empty() ? "" : " (" + place + ")", median_of(standing.ratios), cases, cases == 1 ? "" : "s");
  const auto listed = [](const std::set<std::string>& names) {
    return join({names.begin(), names.end()}, ", ");
  };
  if (run.shared_the_machine())
    text += " Its machine was busy with other work, so we cannot tell whether it is at fault.";
  if (!standing.throttling.empty()) text += " It was throttled: " + listed(standing.throttling) + ".";
  if (!standing.other_software.empty())
    text += " Its software differs too: " + listed(standing.other_software) + ".";
  return text;
}

}  // namespace

std::vector<std::string> slow_card_notes(Runs runs) {
  std::vector<Standing> standings(runs.size());
  for (std::vector<CardTime>& times : like_times(runs)) {
    const auto same_card = [&](const CardTime& time) {
      return time.run == times[0].run || is_one_card(runs[time.run], runs[times[0].run]);
    };
    if (std::ranges::all_of(times, same_card)) continue;
    std::ranges::stable_sort(times, {}, &CardTime::ms);
    // The lower median, so that of two cards the faster is the measure.
    const CardTime& typical = times[(times.size() - 1) / 2];
    for (const CardTime& time : times) add_to_standing(standings[time.run], time, typical, runs);
  }
  const std::vector<std::string> names = run_names(runs);
  std::vector<std::string> notes;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Standing& standing = standings[i];
    if (2 * standing.clearly_slower > standing.ratios.size() && median_of(standing.ratios) > kSlowCard)
      notes.push_back(slow_sentence(names[i], runs[i], standing));
  }
  return notes;
}

}  // namespace ampbench
