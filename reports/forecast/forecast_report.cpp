#include "reports/forecast/forecast_report.h"

#include <algorithm>
#include <cmath>

#include "reports/forecast/forecast_words.h"
#include "reports/html/bar_chart.h"
#include "reports/html/colours.h"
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
  std::vector<std::pair<const Part*, const LabelledCase*>> rows;
  double least = INFINITY;
  double most = 0;
  for (const Part& part : section.parts) {
    for (const LabelledCase& entry : part.group.cases) {
      const Forecast* forecast = forecast_in(*entry.result);
      if (forecast == nullptr || !(forecast->step_ms.low > 0) || rows.size() == html::kMostRows) continue;
      if (says_nothing_new(entry, part.group)) continue;
      rows.emplace_back(&part, &entry);
      least = std::min(least, forecast->step_ms.low);
      most = std::max(most, forecast->step_ms.high);
    }
  }
  if (rows.size() < 2) return "";
  html::BarChart chart(html::scale_around(least, most, html::Spacing::logarithmic));
  const Part* last = nullptr;
  for (const auto& [part, entry] : rows) {
    if (section.parts.size() > 1 && part != last) chart.add_heading(short_gpu_name(part->device));
    last = part;
    const Estimate& ms = forecast_in(*entry->result)->step_ms;
    const std::string figure = estimate_text(ms) + " ms";
    chart.add_row({.label = entry->label,
                   .marks = chart.bar(ms.low, ms.high, "range " + html::case_colour(entry->result->spec),
                                      entry->label + ": " + figure) +
                            chart.line(ms.median),
                   .figure = figure});
  }
  return chart.html("ms a step, on a logarithmic scale; further left is faster") +
         html::legend({{"mark", "forecast"}, {"plain", "90% interval"}});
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
  const std::string answer = forecast_answer(runs);
  std::string page;
  for (const Section& section : forecast_sections(runs)) {
    const std::string verdict = forecast_verdict(section);
    page += html::boxed("Forecast: " + section.parts[0].group.name,
                        html::caption(forecast_details(section)) +
                            html::paragraph(answer == "Forecast: " + verdict ? "" : verdict) +
                            interval_chart(section) + html::table(forecast_table(section)) +
                            html::findings_list(forecast_findings(section)) +
                            html::bullets(forecast_notes(section)));
  }
  return page;
}

std::string forecast_answer(Runs runs) {
  constexpr std::size_t kLongest = 170;  // Room for the doubt that may follow the first sentence.
  const std::vector<Section> sections = forecast_sections(runs);
  if (sections.empty()) return "";
  const Section& first = sections[0];
  return fmt::format("Forecast{}: {}", sections.size() > 1 ? " for " + first.parts[0].group.name : "",
                     html::leading_sentences(forecast_verdict(first), kLongest));
}

}  // namespace ampbench
