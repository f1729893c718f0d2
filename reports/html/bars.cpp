#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "reports/html/charts.h"
#include "reports/html/markup.h"

namespace ampbench::html {
namespace {

struct BarRow {
  const Part* part;
  const LabelledCase* entry;
  [[nodiscard]] const CaseResult& result() const { return *entry->result; }
};

template <class Wanted>
std::vector<BarRow> rows_where(const Section& section, const Wanted& wanted) {
  std::vector<BarRow> rows;
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      if (rows.size() < kMostRows && entry.result->timing && wanted(part, *entry.result))
        rows.push_back({&part, &entry});
    }
  }
  return rows;
}

// `draw` gives a row's bar and its figure.
template <class Draw>
std::string bar_grid(const Section& section, const std::vector<BarRow>& rows, const Draw& draw) {
  if (rows.empty()) return "";
  std::string html = "<div class=bars>\n";
  const Part* last = nullptr;
  for (const BarRow& row : rows) {
    if (section.parts.size() > 1 && row.part != last) html += element("h4", row.part->device);
    last = row.part;
    const auto [bar, figure] = draw(row.result());
    html += element("span", row.entry->label) + "<div class=bar>" + bar + "</div>" + element("span", figure) +
            "\n";
  }
  return html + "</div>\n";
}

std::string piece(const std::string& name, double ms, double longest_ms) {
  return fmt::format(R"(<i class="{0}" style="width:{1:.3f}%" title="{0}: {2} ms"></i>)", escaped(name),
                     100 * ms / longest_ms, milliseconds_text(ms));
}

std::string mark(double share) { return fmt::format(R"(<b style="left:{:.2f}%"></b>)", 100 * share); }

std::string key(const std::string& name, const std::string& words) {
  return fmt::format("<span><i class={}></i>{}</span>", name, words);
}

template <class Field>
double phase_total(const Timing& timing, const Field& field) {
  double total = 0;
  for (const auto& entry : timing.phases.value_or(ByPhase<PhaseResult>()))
    total += std::invoke(field, entry.second);
  return total;
}

double synced_median(const PhaseResult& phase) { return phase.synced_ms.median; }

}  // namespace

std::string speedup_bars(const Section& section) {
  const auto rows =
      rows_where(section, [](const Part&, const CaseResult& result) { return result.speedup.has_value(); });
  double lowest = 0.9;
  double highest = 1.1;
  for (const BarRow& row : rows) {
    lowest = std::min(lowest, row.result().speedup->low / 1.05);
    highest = std::max(highest, row.result().speedup->high * 1.05);
  }
  // Logarithmic, so that twice as fast and half as fast are equally far from 1.
  const auto place = [&](double ratio) { return std::log(ratio / lowest) / std::log(highest / lowest); };
  const std::string grid = bar_grid(section, rows, [&](const CaseResult& result) {
    const Speedup& speedup = *result.speedup;
    const std::string bar = fmt::format(
        R"(<s class="{}" style="left:{:.2f}%;width:{:.2f}%"></s><u style="left:{:.2f}%;width:{:.2f}%"></u>{})",
        name_of(result.spec.settings.precision), 100 * place(std::min(speedup.median, 1.0)),
        100 * std::abs(place(speedup.median) - place(1)), 100 * place(speedup.low),
        100 * (place(speedup.high) - place(speedup.low)), mark(place(1)));
    return std::pair(
        bar, fmt::format("{:.2f}x, {}", speedup.median, result.model ? "ideal" : name_of(speedup.verdict)));
  });
  if (grid.empty()) return "";
  return grid + "<p class=legend><span><b></b>the baseline</span>" +
         (rows[0].result().model ? "" : "<span>Whiskers are 95% intervals.</span>") + "</p>\n";
}

std::string phase_bars(const Section& section) {
  std::set<Index> batches;
  std::set<std::string> seen;
  for (const BarRow& row : rows_where(section, [](const Part&, const CaseResult&) { return true; }))
    batches.insert(row.result().spec.batch);
  std::string html;
  for (const Index batch : batches) {
    const auto rows = rows_where(
        section, [&](const Part&, const CaseResult& result) { return result.spec.batch == batch; });
    double longest_ms = 0;
    for (const BarRow& row : rows)
      longest_ms = std::max({longest_ms, row.result().timing->step_ms.median,
                             phase_total(*row.result().timing, synced_median)});
    if (batches.size() > 1) html += element("small", fmt::format("Batch {}", batch));
    html += bar_grid(section, rows, [&](const CaseResult& result) {
      const Timing& timing = *result.timing;
      std::string bar =
          timing.phases ? "" : piece(*seen.insert("graph").first, timing.step_ms.median, longest_ms);
      for (const auto& [phase, times] : timing.phases.value_or(ByPhase<PhaseResult>())) {
        bar += piece(*seen.insert(phase).first, times.synced_ms.median, longest_ms);
      }
      return std::pair(bar + mark(timing.step_ms.median / longest_ms),
                       milliseconds_text(timing.step_ms.median) + " ms");
    });
  }
  if (html.empty()) return "";
  html += "<p class=legend>";
  for (std::size_t i = 0; i <= kPhaseCount; ++i) {
    const std::string name = i < kPhaseCount ? name_of(static_cast<Phase>(i)) : "graph";
    if (seen.contains(name)) html += key(name, name);
  }
  return html + "<span><b></b>whole step</span></p>\n";
}

std::string in_flight_bars(const Section& section) {
  // A CPU has no queue, so there these only repeat the phases.
  const auto rows = rows_where(section, [](const Part& part, const CaseResult& result) {
    return result.timing->phases && !result.model && part.run->platform.device.kind != "cpu";
  });
  const std::string grid = bar_grid(section, rows, [](const CaseResult& result) {
    const double device = phase_total(*result.timing, &PhaseResult::device_ms);
    const double host = phase_total(*result.timing, &PhaseResult::host_ms);
    const double wait = phase_total(*result.timing, &PhaseResult::wait_ms);
    const double longest_ms = std::max({device, host + wait, 1e-9});
    return std::pair("<div class=lane>" + piece("device", device, longest_ms) + "</div><div class=lane>" +
                         piece("host", host, longest_ms) + piece("waiting", wait, longest_ms) + "</div>",
                     fmt::format("{} / {} / {} ms", milliseconds_text(device), milliseconds_text(host),
                                 milliseconds_text(wait)));
  });
  if (grid.empty()) return "";
  return grid + "<p class=legend>" + key("device", "on the device") + key("host", "host issuing work") +
         key("waiting", "host waiting") + "<span>Each case has its own scale.</span></p>\n";
}

}  // namespace ampbench::html
