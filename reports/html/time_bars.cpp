// A step's time, as stacked bars.
#include <algorithm>
#include <functional>

#include "reports/html/bar_chart.h"
#include "reports/html/charts.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"

namespace ampbench::html {
namespace {

struct TimedRow {
  const Part* part;
  const LabelledCase* entry;
  [[nodiscard]] const CaseSpec& spec() const { return entry->result->spec; }
  [[nodiscard]] const Timing& timing() const { return *entry->result->timing; }
};

// Cases that do the same work, and so belong on one axis.
struct LikeRows {
  std::string title;
  std::vector<TimedRow> rows;
};

std::vector<LikeRows> like_rows(const Section& section, const std::function<bool(const TimedRow&)>& wanted) {
  std::vector<LikeRows> all;
  std::size_t count = 0;
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      const TimedRow row{&part, &entry};
      if (!entry.result->timing || !wanted(row) || count == 2 * kMostRows) continue;
      const std::string title = scale_text(row.spec());
      auto like = std::ranges::find(all, title, &LikeRows::title);
      if (like == all.end()) like = all.insert(like, LikeRows{title});
      like->rows.push_back(row);
      ++count;
    }
  }
  std::ranges::stable_sort(all, {}, [](const LikeRows& like) { return like.rows[0].spec().batch; });
  if (count > all.size() || all.empty()) return all;
  // With one case at each size, the sizes are what is compared.
  LikeRows together;
  for (const LikeRows& like : all) together.rows.push_back(like.rows[0]);
  together.rows.resize(std::min(count, kMostRows));
  return {together};
}

// `draw` gives a row's marks and its figure.
std::string time_charts(const Section& section, const std::vector<LikeRows>& all,
                        const std::function<double(const Timing&)>& length_ms,
                        const std::function<BarRow(const BarChart&, const TimedRow&)>& draw) {
  std::string html;
  for (const auto& [title, rows] : all) {
    double longest_ms = 0;
    for (const TimedRow& row : rows) longest_ms = std::max(longest_ms, length_ms(row.timing()));
    BarChart chart(scale_up_to(longest_ms));
    const Part* last = nullptr;
    for (const TimedRow& row : rows) {
      if (section.parts.size() > 1 && row.part != last) chart.add_heading(row.part->device);
      last = row.part;
      BarRow drawn = draw(chart, row);
      drawn.label = row.entry->label;
      drawn.colour = case_colour(row.spec());
      chart.add_row(drawn);
    }
    html += chart.html(all.size() > 1 ? "ms a step, at " + title : "ms a step");
  }
  return html;
}

template <class Field>
double phase_total(const Timing& timing, const Field& field) {
  double total = 0;
  if (!timing.phases) return total;
  for (const auto& entry : *timing.phases) total += std::invoke(field, entry.second);
  return total;
}

std::string timed_piece(const BarChart& chart, const Key& key, double ms) {
  return chart.piece(ms, key.classes, fmt::format("{}: {} ms", key.words, milliseconds_text(ms)));
}

}  // namespace

std::string phase_bars(const Section& section) {
  std::vector<std::string> names;
  for (const Part& part : section.parts) {
    for (const std::string& name : phases_in(part.group)) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  const SubjectKind subject = section.parts[0].group.cases[0].result->spec.subject;
  std::vector<Key> keys;
  for (const std::string& name : names) keys.push_back({phase_colour(subject, name, keys.size()), name});
  const auto length_ms = [](const Timing& timing) {
    return std::max(timing.step_ms.median,
                    phase_total(timing, [](const PhaseResult& phase) { return phase.synced_ms.median; }));
  };
  const auto draw = [&](const BarChart& chart, const TimedRow& row) {
    const Timing& timing = row.timing();
    std::string marks;
    if (timing.phases) {
      for (const auto& [name, phase] : *timing.phases)
        marks += timed_piece(chart, *std::ranges::find(keys, name, &Key::words), phase.synced_ms.median);
    } else {
      keys.push_back({"plain", row.spec().settings.graph == Switch::on ? "a CUDA graph" : "no phases"});
      marks = timed_piece(chart, keys.back(), timing.step_ms.median);
    }
    return BarRow{.marks = marks + chart.line(timing.step_ms.median),
                  .figure = milliseconds_text(timing.step_ms.median) + " ms"};
  };
  const std::string charts =
      time_charts(section, like_rows(section, [](const TimedRow&) { return true; }), length_ms, draw);
  keys.push_back({"mark", "the whole step"});
  return charts.empty() ? "" : charts + legend(keys);
}

std::string in_flight_bars(const Section& section) {
  // A CPU has no queue, so there these only repeat the phases.
  const auto has_queue = [](const TimedRow& row) {
    return row.timing().phases && !row.entry->result->model && row.part->run->platform.device.kind != "cpu";
  };
  const Key gpu{"on-gpu", "on the GPU"};
  const Key cpu{"on-cpu", "CPU issuing work"};
  const Key waiting{"on-cpu hatched", "CPU waiting"};
  const auto length_ms = [](const Timing& timing) {
    return std::max(phase_total(timing, &PhaseResult::device_ms),
                    phase_total(timing, &PhaseResult::host_ms) + phase_total(timing, &PhaseResult::wait_ms));
  };
  const auto draw = [&](const BarChart& chart, const TimedRow& row) {
    const double gpu_ms = phase_total(row.timing(), &PhaseResult::device_ms);
    const double cpu_ms = phase_total(row.timing(), &PhaseResult::host_ms);
    const double wait_ms = phase_total(row.timing(), &PhaseResult::wait_ms);
    return BarRow{
        .marks = BarChart::lane(timed_piece(chart, gpu, gpu_ms)) +
                 BarChart::lane(timed_piece(chart, cpu, cpu_ms) + timed_piece(chart, waiting, wait_ms)),
        .figure = fmt::format("{} / {} / {} ms", short_ms(gpu_ms), short_ms(cpu_ms), short_ms(wait_ms))};
  };
  const std::string charts = time_charts(section, like_rows(section, has_queue), length_ms, draw);
  return charts.empty() ? "" : charts + legend({gpu, cpu, waiting});
}

}  // namespace ampbench::html
