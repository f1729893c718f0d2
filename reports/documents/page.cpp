#include "reports/documents/page.h"

#include <functional>
#include <set>

#include "harness/core/text.h"
#include "harness/findings/from_run.h"
#include "reports/accuracy/accuracy.h"
#include "reports/cluster/cluster.h"
#include "reports/forecast/forecast_report.h"
#include "reports/fp8_break_even.h"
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

std::string script_answer(const Part& part) {
  const std::string why = why_not_more(part.group);
  const auto lines = lines_to_paste(part.group, part.run->advice);
  return (why.empty() ? "" : element("p", why)) +
         (lines ? element("p", lines->title + ":") + html::code_block(lines->code) : "");
}

std::string verdict_list(const std::vector<Section>& sections) {
  std::string list;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const Section& section = sections[i];
    const WorkloadGroup& first = section.parts[0].group;
    list += fmt::format("<dt><a href=#w{}>{}</a>{}</dt><dd>", i, html::escaped(first.name),
                        element("small", size_text(first.cases[0].result->spec)));
    for (const std::string& sentence : device_sentences(section))
      list += "<p>" + element("strong", sentence) + "</p>";
    for (const Part& part : section.parts)
      list +=
          element("p", (section.parts.size() > 1 ? part.device + ": " : "") + verdict_sentence(part.group)) +
          script_answer(part);
    list += "</dd>\n";
  }
  return list.empty() ? "" : "<section><h2>Verdict</h2><dl class=verdicts>" + list + "</dl></section>\n";
}

std::string notes_list(const Part& part) {
  std::vector<std::string> notes = group_notes(part.group);
  notes.insert(notes.end(), part.run->notes.begin(), part.run->notes.end());
  return html::bullets(notes);
}

std::string causes_list(const Part& part) {
  return html::findings_list(leading_causes(part.group, part.run->platform));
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
  return html::table(step_table(group)) + html::table(phase_table(group)) + in_flight +
         html::table(one_time_table(group)) + html::table(convolution_table(group, 40));
}

std::string workload_section(const Section& section, std::size_t index) {
  const Part& first = section.parts[0];
  const bool modelled = first.run->platform.source == "modelled";
  const std::string details =
      section.parts.size() == 1 ? first.group.details : size_text(first.group.cases[0].result->spec);
  return fmt::format("<section id=w{}>", index) + element("h2", first.group.name) +
         element("small", details) +
         titled(modelled ? "Ideal speed-up, modelled" : "Speed-up", html::speedup_bars(section)) +
         titled(modelled ? "Each phase's floor, modelled" : "Where a step's time goes",
                html::phase_bars(section)) +
         titled("Device, host and waiting time", html::in_flight_bars(section)) +
         tables_section(section, script_change_table) + tables_section(section, layout_table) +
         tables_section(section, search_table) +
         titled(modelled ? "Ideal speed-up against batch size, modelled" : "Speed-up against batch size",
                for_each_part(section, html::batch_plot)) +
         titled("Layers on a roofline", for_each_part(section, layer_details)) +
         tables_section(section, activity_table) + titled("Causes", for_each_part(section, causes_list)) +
         for_each_part(section, advice_list) + titled("Notes", for_each_part(section, notes_list)) +
         html::folded_away("The figures", for_each_part(section, figure_details)) + "</section>\n";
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
  return boxed("Error beside speed: " + report.workload,
               element("small", fmt::format("Errors at {}. {}", subject_text(report),
                                            accuracy_source_sentence(report))) +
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
  return element("h3", name) + "<dl>" + list + "</dl>\n";
}

}  // namespace

std::string results_html(Runs saved, std::span<const accuracy::Report> accuracies) {
  const std::vector<std::string> saved_names = run_names(saved);
  std::set<std::string> sentences;
  std::string about;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    sentences.insert(source_sentence(saved[i].platform));
    if (saved[i].shared_the_machine())
      sentences.insert((saved.size() > 1 ? saved_names[i] + ": " : "") + other_work_sentence(saved[i]));
    if (!saved[i].complete)
      sentences.insert("The run on " + saved_names[i] + " has not finished; these are the cases that have.");
    if (const auto fp8 = fp8_break_even(saved[i])) sentences.insert(fp8->sentence);
    about += run_details(saved[i], saved_names[i]);
  }
  const std::vector<Results> runs = merge_shards(saved);
  const std::vector<std::string> names = run_names(runs);
  std::vector<Section> sections = sections_of(runs);
  if (sections.size() > kMostSections) {
    sentences.insert(
        fmt::format("Only the first {} of {} workloads have a section; the table has every case.",
                    kMostSections, sections.size()));
    sections.resize(kMostSections);
  }
  std::string page = boxed("Shards and cards", html::bullets(cluster_notes(saved))) + forecast_html(runs) +
                     verdict_list(sections);
  for (std::size_t i = 0; i < sections.size(); ++i) page += workload_section(sections[i], i);
  for (const accuracy::Report& report : accuracies)
    page += error_beside_speed(sections, report) + accuracy_sections(report);
  page += boxed("All cases", html::sortable_table(case_table(runs), "cases")) +
          boxed("Operations", html::sortable_table(operation_table(runs), "operations"));
  return html::document("ampbench: " + join(names, ", "), runs[0].platform.source,
                        {sentences.begin(), sentences.end()}, page + boxed("Devices and versions", about));
}

}  // namespace ampbench
