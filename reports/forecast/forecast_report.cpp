#include "reports/forecast/forecast_report.h"

#include <algorithm>
#include <cmath>

#include "reports/forecast/forecast_words.h"
#include "reports/html/markup.h"
#include "reports/terminal.h"

namespace ampbench {
namespace {

// The release's saved plans have only lower bounds.
std::vector<Section> forecast_sections(Runs runs) {
  std::vector<Section> sections = sections_of(runs);
  std::erase_if(sections, [](const Section& section) {
    const auto is_modelled = [](const LabelledCase& entry) { return entry.result->model.has_value(); };
    const auto is_new = [](const LabelledCase& entry) {
      return entry.result->spec.subject != SubjectKind::workload || entry.result->model->forecast ||
             entry.result->model->largest_batch || !entry.result->model->notes.empty();
    };
    return !std::ranges::all_of(section.parts, [&](const Part& part) {
      return std::ranges::all_of(part.group.cases, is_modelled);
    }) || std::ranges::none_of(section.parts, [&](const Part& part) {
      return std::ranges::any_of(part.group.cases, is_new);
    });
  });
  return sections;
}

// Each case's interval and median on one logarithmic axis, since cards differ a hundredfold.
std::string interval_chart(const Section& section) {
  std::vector<std::pair<std::string, Estimate>> rows;
  for (const Part& part : section.parts) {
    for (const auto& [label, result] : part.group.cases) {
      if (const Forecast* forecast = forecast_in(*result);
          forecast != nullptr && forecast->step_ms.low > 0 && rows.size() < html::kMostRows)
        rows.emplace_back(short_gpu_name(part.device) + ", " + label, forecast->step_ms);
    }
  }
  if (rows.size() < 2) return "";
  double least = rows[0].second.low;
  double most = 0;
  for (const auto& [name, ms] : rows) {
    least = std::min(least, ms.low);
    most = std::max({most, ms.high, 1.01 * least});
  }
  const auto across = [&](double ms) { return 250 + 330 * std::log(ms / least) / std::log(most / least); };
  std::string chart = fmt::format(
      R"(<svg viewBox="0 0 720 {}" role="img" aria-label="Forecast step times" style="width:100%;max-width:900px;font-size:12px">)",
      20 * rows.size() + 6);
  double y = -8;
  for (const auto& [name, ms] : rows) {
    y += 20;
    chart += fmt::format(
        R"(<text x="240" y="{0}" dy="4" text-anchor="end" fill="currentColor">{1}</text>)"
        R"(<line x1="{2:.1f}" x2="{3:.1f}" y1="{0}" y2="{0}" stroke="currentColor" stroke-width="6" stroke-linecap="round" opacity="0.25"/>)"
        R"(<circle cx="{4:.1f}" cy="{0}" r="4" fill="currentColor"/><text x="{3:.1f}" y="{0}" dx="8" dy="4" fill="currentColor">{5} ms</text>)",
        y, html::escaped(shortened(name, 38)), across(ms.low), across(ms.high), across(ms.median),
        estimate_text(ms));
  }
  return chart + "</svg>\n";
}

}  // namespace

std::string forecast_text(Runs runs, bool bold) {
  std::string text;
  for (const Section& section : forecast_sections(runs)) {
    text +=
        "\n" +
        emphasised(wrapped(section.parts[0].group.name + ": " + forecast_verdict(section), "", "  "), bold) +
        wrapped("(" + forecast_details(section) + ")", "  ", "  ") + terminal_table(forecast_table(section)) +
        terminal_findings(forecast_findings(section), bold) + "\n";
    for (const std::string& note : forecast_notes(section)) text += wrapped(note, "  - ", "    ");
  }
  return text.empty() ? "" : wrapped(kForecastSentence) + text;
}

std::string forecast_html(Runs runs) {
  std::string page;
  for (const Section& section : forecast_sections(runs)) {
    page += html::boxed(
        "Forecast: " + section.parts[0].group.name,
        html::element("p", forecast_verdict(section)) +
            html::element("small", as_sentence(forecast_details(section)) + " " + kForecastSentence) +
            html::table(forecast_table(section)) +
            html::titled("Step time, on a logarithmic scale", interval_chart(section)) +
            html::findings_list(forecast_findings(section)) + html::bullets(forecast_notes(section)));
  }
  return page;
}

std::vector<std::string> forecast_columns() {
  return {"forecast_step_ms",     "forecast_step_ms_low",  "forecast_step_ms_high",       "forecast_speedup",
          "forecast_speedup_low", "forecast_speedup_high", "forecast_cost_of_1000_steps", "largest_batch"};
}

std::vector<std::optional<double>> forecast_cells(const CaseResult& result) {
  std::vector<std::optional<double>> cells;
  if (const Forecast* forecast = forecast_in(result)) {
    for (const Estimate& estimate : {forecast->step_ms, forecast->speedup})
      cells.insert(cells.end(), {estimate.median, estimate.low, estimate.high});
    if (forecast->cost_of_1000_steps) cells.emplace_back(forecast->cost_of_1000_steps->median);
  }
  cells.resize(forecast_columns().size());
  if (result.model && result.model->largest_batch)
    cells.back() = static_cast<double>(*result.model->largest_batch);
  return cells;
}

}  // namespace ampbench
