#include "reports/documents/page.h"

#include <algorithm>
#include <functional>

#include "harness/core/text.h"
#include "harness/findings/from_run.h"
#include "reports/accuracy/accuracy.h"
#include "reports/cluster/cluster.h"
#include "reports/documents/page_heading.h"
#include "reports/forecast/forecast_report.h"
#include "reports/forecast/forecast_words.h"
#include "reports/html/charts.h"
#include "reports/html/markup.h"
#include "reports/notes.h"
#include "reports/script_summary.h"
#include "reports/verdict.h"

namespace ampbench {
namespace {

using html::boxed;
using html::element;
using html::titled;

// Beyond this, a workload is only in the table of all cases: nobody scrolls through more.
constexpr std::size_t kMostSections = 40;

// The part's device heads what it draws, where there are several.
std::string for_each_part(const Section& section, const std::function<std::string(const Part&)>& draw) {
  std::string all;
  for (const Part& part : std::span(section.parts).first(std::min(section.parts.size(), html::kMostRows))) {
    const std::string drawn = draw(part);
    all += drawn.empty() || section.parts.size() == 1 ? drawn : element("h4", part.device) + drawn;
  }
  return all;
}

std::string tables_section(const Section& section, Table (*make)(const WorkloadGroup&)) {
  std::string title;
  const std::string body = for_each_part(section, [&](const Part& part) {
    Table table = make(part.group);
    title = std::exchange(table.title, "");
    return html::table(table);
  });
  return titled(title, body);
}

std::string causes_list(const Part& part) {
  return html::findings_list(leading_causes(part.group, part.run->platform));
}

// One run of a script: what holds it back is then part of the answer, and goes beside the verdict.
bool is_lone_script(const Section& section) {
  return section.parts.size() == 1 && is_script_as_written(section.parts[0].group);
}

std::string script_answer(const Part& part) {
  const auto lines = lines_to_paste(part.group, part.run->advice);
  return html::paragraph(why_not_more(part.group)) +
         (lines ? element("p", lines->title + ":") + html::code_block(lines->code) : "");
}

std::string section_verdict(const Section& section) {
  std::string text;
  for (const std::string& sentence : device_sentences(section))
    text += "<p>" + element("strong", sentence) + "</p>";
  for (const Part& part : section.parts)
    text +=
        element("p", (section.parts.size() > 1 ? part.device + ": " : "") + verdict_sentence(part.group)) +
        script_answer(part);
  return is_lone_script(section) ? text + causes_list(section.parts[0]) : text;
}

std::string verdict_list(const std::vector<Section>& sections) {
  if (sections.size() == 1) return section_verdict(sections[0]);
  std::string list;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const WorkloadGroup& first = sections[i].parts[0].group;
    list +=
        fmt::format("<dt><a href=#w{}>{}</a>{}</dt><dd>{}</dd>\n", i, html::escaped(first.name),
                    element("small", size_text(first.cases[0].result->spec)), section_verdict(sections[i]));
  }
  return list.empty() ? "" : "<dl class=verdicts>" + list + "</dl>";
}

std::string notes_list(const Part& part) {
  std::vector<std::string> notes = group_notes(part.group);
  notes.insert(notes.end(), part.run->notes.begin(), part.run->notes.end());
  return html::bullets(notes);
}

std::string advice_list(const Part& part) { return html::table(advice_table(part.group, part.run->advice)); }

std::string layer_details(const Part& part) {
  std::string all = html::roofline_plot(part);
  for (Table& table : layer_tables(part.group, 25)) {
    const std::string title = std::exchange(table.title, "");
    all += html::folded_away(title, html::table(table));
  }
  return all;
}

std::string figure_details(const Part& part) {
  const WorkloadGroup& group = part.group;
  if (part.run->platform.source == "modelled")
    return html::table(model_table(group)) + html::table(phase_table(group)) +
           html::table(engine_table(group));
  const std::string in_flight =
      part.run->platform.device.kind == "cpu" ? "" : html::table(in_flight_table(group));
  return html::table(step_table(group)) + html::table(phase_table(group)) +
         html::table(script_change_table(group)) + in_flight + html::table(one_time_table(group)) +
         html::table(convolution_table(group, 40));
}

// These would read as a second forecast, so they are folded away.
std::string lower_bound_charts(const Section& section) {
  const std::string charts =
      section_verdict(section) + titled("Ideal speed-up, modelled", html::speedup_bars(section)) +
      titled("Each phase's lower bound, modelled", html::phase_bars(section)) +
      titled("Ideal speed-up against batch size, modelled", for_each_part(section, html::batch_plot));
  const bool has_forecast = std::ranges::any_of(section.parts[0].group.cases, [](const LabelledCase& entry) {
    return forecast_in(*entry.result) != nullptr;
  });
  return has_forecast ? html::folded_away("If every kernel ran at the card's published peaks", charts)
                      : charts;
}

std::string timing_charts(const Section& section) {
  const bool one_run = section.parts.size() == 1;
  return titled("From one run to the next", one_run ? "" : html::change_between_runs(section)) +
         titled("Speed-up", html::speedup_bars(section)) +
         titled("Where a step's time goes", html::phase_bars(section)) +
         titled("Where the change comes from", one_run ? html::change_from_baseline(section.parts[0]) : "") +
         titled("GPU, CPU and waiting time", html::in_flight_bars(section)) +
         titled("Speed-up against batch size", for_each_part(section, html::batch_plot));
}

std::string workload_section(const Section& section, std::size_t index) {
  const Part& first = section.parts[0];
  const CaseSpec& spec = first.group.cases[0].result->spec;
  const bool modelled = first.run->platform.source == "modelled";
  return fmt::format("<section id=w{}>", index) +
         element("h2", (modelled ? "Lower bounds: " : "") + first.group.name) +
         html::caption(section.parts.size() == 1 ? first.group.details : size_text(spec)) +
         (modelled ? lower_bound_charts(section) : timing_charts(section)) +
         titled("Causes", is_lone_script(section) ? "" : for_each_part(section, causes_list)) +
         for_each_part(section, advice_list) + tables_section(section, layout_table) +
         tables_section(section, search_table) +
         titled(spec.subject == SubjectKind::library ? "Cases on a roofline" : "Layers on a roofline",
                for_each_part(section, layer_details)) +
         tables_section(section, activity_table) + titled("Notes", for_each_part(section, notes_list)) +
         html::folded_away("The figures", for_each_part(section, figure_details)) + "</section>\n";
}

// The heading names a lone device, so its column would only take room.
std::string table_of_all(Table table, Runs runs, std::string_view id) {
  const auto device = std::ranges::find(table.header, "device");
  if (runs.size() == 1 && device != table.header.end()) {
    for (auto& row : table.rows) row.erase(row.begin() + (device - table.header.begin()));
    table.header.erase(device);
  }
  return html::sortable_table(table, id);
}

std::string operations_section(Runs runs) {
  const std::vector<std::string> names = run_names(runs);
  std::string rooflines;
  for (std::size_t i = 0; i < std::min(runs.size(), kMostSections); ++i) {
    const std::string plot = html::operation_roofline(runs[i]);
    rooflines += plot.empty() || runs.size() == 1 ? plot : element("h4", names[i]) + plot;
  }
  return boxed("Operations",
               html::operation_bars(runs) + titled("On a roofline", rooflines) +
                   titled("All operations", table_of_all(operation_table(runs), runs, "operations")));
}

// Errors need the real model, and timing may not, so each table says what it stands on.
std::string error_beside_speed(const std::vector<Section>& sections, const accuracy::Report& report) {
  std::string tables;
  for (const Section& section : sections) {
    const std::string body = for_each_part(
        section, [&](const Part& part) { return html::table(error_and_speed_table(part.group, report)); });
    tables += titled("Timed at " + size_text(section.parts[0].group.cases[0].result->spec), body);
  }
  if (tables.empty())
    tables = element("p", "No run here times this workload with the same layers kept in FP32.");
  return boxed(
      "Error beside speed: " + report.workload,
      html::caption(fmt::format("Errors at {}. {}", subject_text(report), accuracy_source_sentence(report))) +
          tables);
}

std::string run_details(const Results& run, const std::string& name) {
  std::string list;
  const auto entry = [&](const std::string& term, const std::string& value) {
    if (!value.empty()) list += element("dt", term) + element("dd", value);
  };
  std::optional<ClockSummary> clocks;
  for (const CaseResult& result : run.cases) {
    if (!result.clocks) continue;
    if (!clocks) clocks.emplace();
    for (const int mhz : {result.clocks->sm_mhz_low, result.clocks->sm_mhz_high})
      clocks->add({mhz, 0, 0, 0, result.clocks->throttling});
  }
  const DeviceInfo& device = run.platform.device;
  entry("source", run.platform.source + (run.complete ? "" : "; the run had not finished"));
  entry("command", run.command);
  entry("started", run.started);
  entry("where", place_text(run));
  for (const Resumption& later : run.resumed)
    entry("resumed", fmt::format("{} on {} {}", later.started, later.host, later.uuid));
  entry("memory", device.memory_bytes > 0 ? human_bytes(static_cast<double>(device.memory_bytes)) : "");
  entry("SM clock", clocks ? fmt::format("{} to {} MHz", clocks->sm_mhz_low, clocks->sm_mhz_high) : "");
  entry("throttling", !clocks ? "" : clocks->throttling.empty() ? "none" : join(clocks->throttling, ", "));
  for (const auto& [library, version] : run.platform.software) entry(library, version);
  return element("h3", name) + "<dl class=facts>" + list + "</dl>\n";
}

}  // namespace

std::string results_html(Runs saved, std::span<const accuracy::Report> accuracies) {
  const std::vector<Results> runs = merge_shards(saved);
  std::vector<Section> sections = sections_of(runs);
  html::Heading heading = results_heading(saved, runs, sections);
  if (sections.size() > kMostSections) {
    heading.sentences.push_back(
        fmt::format("Only the first {} of {} workloads have a section; the table has every case.",
                    kMostSections, sections.size()));
    sections.resize(kMostSections);
  }
  const bool modelled = heading.source == "modelled";
  std::string page = boxed("Shards and cards", html::bullets(cluster_notes(saved))) +
                     boxed(modelled ? "Speed-ups at a glance, modelled" : "Speed-ups at a glance",
                           html::overview_bars(sections)) +
                     (modelled ? forecast_html(runs) : boxed("Verdict", verdict_list(sections)));
  for (std::size_t i = 0; i < sections.size(); ++i) page += workload_section(sections[i], i);
  for (const accuracy::Report& report : accuracies)
    page += error_beside_speed(sections, report) + accuracy_sections(report);
  page += boxed("All cases", table_of_all(case_table(runs), runs, "cases")) + operations_section(runs);
  const std::vector<std::string> names = run_names(saved);
  std::string about;
  for (std::size_t i = 0; i < saved.size(); ++i) about += run_details(saved[i], names[i]);
  return html::document(heading, page + boxed("Devices and versions", about));
}

}  // namespace ampbench
