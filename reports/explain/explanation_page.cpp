// `explain` as a page.
#include "reports/explain/explanation.h"
#include "reports/html/bar_chart.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"
#include "reports/html/step_timelines.h"
#include "reports/html/waterfall.h"

namespace ampbench {
namespace {

std::string traced_colour(const timeline::Analysis& trace) {
  return html::arithmetic_colour(main_precision(trace));
}

// Such as "second trace, bf16".
std::string with_precision(const std::string& words, const timeline::Analysis& trace) {
  return traced_colour(trace) == "untyped" ? words : words + ", " + name_of(main_precision(trace));
}

// A trace with no kernels may be of a GPU whose work was not recorded.
std::string traced_device(const timeline::Analysis& trace) {
  if (!trace.gpu)
    return trace.has_calls || trace.foreign_events > 0 ? "a device that was not recorded" : "a CPU";
  return trace.gpu->name.empty() ? "an unnamed GPU" : trace.gpu->name;
}

// A trace does not name its model, and its file's name may be private.
std::string traced_subject(const Explanation& explanation) {
  const std::string device = traced_device(explanation.trace);
  if (explanation.baseline) {
    const std::string first = traced_device(*explanation.baseline);
    return (explanation.name.empty() ? "Two traces" : "Two traces of " + explanation.name) + " on " +
           (first == device ? device : first + " and " + device);
  }
  const std::string name = !explanation.name.empty()              ? explanation.name
                           : !explanation.trace.case_name.empty() ? explanation.trace.case_name
                           : explanation.ranks
                               ? fmt::format("Traces of {} ranks", explanation.ranks->list.size())
                               : "A trace";
  return name + " on " + device;
}

std::string traced_answer(const Explanation& explanation) {
  if (explanation.baseline && !explanation.change) return "They cannot be compared step for step";
  std::string first = html::leading_sentences(explanation.verdict, 0);
  // Between a pair's ratio and its leading cause stand the doubts: noise, another batch, a changed loader.
  const bool has_doubts = html::rest_after(first, explanation.verdict).find(". ") != std::string::npos;
  if (!explanation.change || !has_doubts) return first;
  return fmt::format("From {} to {} ms, {}", milliseconds_text(explanation.baseline->profile.step_ms),
                     milliseconds_text(explanation.trace.profile.step_ms),
                     explanation.verdict.find("noise") != std::string::npos ? "which may be noise"
                                                                            : "but not from precision alone");
}

std::string trace_waterfall(const Explanation& explanation) {
  if (!explanation.change) return "";
  const auto end = [](const char* words, const timeline::Analysis& trace) {
    return html::Waterfall::End{with_precision(words, trace), traced_colour(trace), trace.profile.step_ms};
  };
  html::Waterfall waterfall{.first = end("first trace", *explanation.baseline),
                            .last = end("second trace", explanation.trace),
                            .rest = html::change_part_words(timeline::ChangePart::rest)};
  for (const auto& [part, ms] : explanation.change->parts) {
    if (part != timeline::ChangePart::rest) waterfall.parts.push_back({html::change_part_words(part), ms});
  }
  Table figures = change_table(explanation);
  figures.title.clear();
  return html::titled("Where the change comes from", html::waterfall_chart(waterfall)) +
         html::folded_away("The figures", html::table(figures));
}

std::string step_part_bars(const timeline::Analysis& trace) {
  const double step_ms = trace.profile.step_ms;
  html::BarChart chart(html::scale_up_to(step_ms));
  for (const auto& [name, words, ms] : step_parts(trace)) {
    if (!(ms >= 0.005 * step_ms)) continue;
    const std::string colour =
        name.starts_with("idle_")                     ? "waits"
        : name == name_of(timeline::BusyPart::matmul) ? traced_colour(trace)
        : name == name_of(timeline::BusyPart::copies) || name == name_of(timeline::BusyPart::communication)
            ? name
            : "plain";
    const std::string figure = share_text(ms, step_ms);
    chart.add_row(
        {.label = words, .marks = chart.bar(0, ms, colour, words + ": " + figure), .figure = figure});
  }
  return chart.html(trace.steps.empty() ? "ms of the whole trace" : "ms of an average step");
}

// With no GPU, the operations are the work. Rows of one name and phase differ only in their shapes.
std::string cpu_operation_bars(const timeline::Analysis& trace) {
  constexpr std::size_t kMostOperations = 12;
  std::map<std::pair<std::string, Phase>, double> times;
  for (const timeline::Operation& operation : trace.operations)
    times[{operation.name, operation.phase}] += operation.ms;
  std::multimap<double, std::pair<std::string, Phase>, std::greater<>> longest;
  for (const auto& [key, ms] : times) {
    if (ms > 0) longest.emplace(ms, key);
  }
  while (longest.size() > kMostOperations) longest.erase(std::prev(longest.end()));
  if (longest.empty()) return "";
  // A loader spends its time in Python, or asleep, and not in operations.
  const double loader_ms = trace.clues.loader_ms;
  html::BarChart chart(html::scale_up_to(std::max(loader_ms, longest.begin()->first)));
  if (loader_ms > std::prev(longest.end())->first) {
    chart.add_row({.label = "waiting for the DataLoader",
                   .marks = chart.bar(0, loader_ms, name_of(Phase::input), "the DataLoader"),
                   .figure = share_text(loader_ms, trace.profile.step_ms)});
  }
  for (const auto& [ms, key] : longest) {
    const std::string label = fmt::format("{}, {}", shortened(key.first, 48), name_of(key.second));
    chart.add_row({.label = label,
                   .marks = chart.bar(0, ms, name_of(key.second), key.first),
                   .figure = share_text(ms, trace.profile.step_ms)});
  }
  return chart.html(trace.steps.empty() ? "ms of the whole trace" : "ms of an average step");
}

std::string rank_bars(const timeline::Ranks& ranks) {
  std::vector<timeline::RankFigures> list = ranks.list;
  std::ranges::stable_sort(list, std::greater(), &timeline::RankFigures::own_ms);
  list.resize(std::min(list.size(), html::kMostRows));
  double longest_ms = 0;
  for (const timeline::RankFigures& rank : list) longest_ms = std::max(longest_ms, rank.step_ms);
  html::BarChart chart(html::scale_up_to(longest_ms));
  for (const timeline::RankFigures& rank : list) {
    chart.add_row({.label = fmt::format("rank {}", rank.rank),
                   .marks = chart.piece(rank.own_ms(), "plain", short_ms(rank.own_ms()) + " ms of its own") +
                            chart.piece(rank.communication_ms, "communication",
                                        short_ms(rank.communication_ms) + " ms only communicating"),
                   .figure = short_ms(rank.step_ms) + " ms"});
  }
  return chart.html("ms") +
         html::legend({{"plain", "its own work and idling"}, {"communication", "only communicating"}});
}

// Of a job, the rank that is described, beside the slowest and the quickest.
std::vector<html::TitledSketch> sketches_of(const Explanation& explanation) {
  const timeline::Analysis& trace = explanation.trace;
  if (explanation.baseline) {
    return {{with_precision("First trace", *explanation.baseline), &explanation.baseline->sketch},
            {with_precision("Second trace", trace), &trace.sketch}};
  }
  if (!explanation.ranks || explanation.ranks->list.empty()) return {{"", &trace.sketch}};
  const timeline::Ranks& ranks = *explanation.ranks;
  const int quickest = std::ranges::min(ranks.list, {}, &timeline::RankFigures::own_ms).rank;
  std::vector<html::TitledSketch> sketches;
  for (const auto& [rank, analysis] : ranks.analyses) {
    const char* role = rank == ranks.slowest ? ", the slowest" : rank == quickest ? ", the quickest" : "";
    if (*role != '\0' || rank == trace.rank)
      sketches.push_back({fmt::format("Rank {}{}", rank, role), &analysis.sketch});
  }
  return sketches;
}

std::string verdict_facts(const Explanation& explanation, const std::string& verdict) {
  std::string lines;
  for (const auto& [label, line] : summary_lines(explanation))
    lines += html::element("dt", label) + html::element("dd", line);
  return html::paragraph(verdict) + "<dl class=facts>" + lines + "</dl>" + trace_waterfall(explanation);
}

std::string time_tables(const Explanation& explanation) {
  std::string tables;
  for (Table& table : detail_tables(explanation, 25)) {
    const std::string title = std::exchange(table.title, "");
    tables += html::folded_away(title, html::table(table));
  }
  const timeline::Analysis& trace = explanation.trace;
  return (trace.gpu ? step_part_bars(trace) : cpu_operation_bars(trace)) + tables;
}

std::string case_bars(std::span<const Explanation> cases) {
  cases = cases.first(std::min(cases.size(), html::kMostRows));
  double longest_ms = 0;
  for (const Explanation& one : cases) longest_ms = std::max(longest_ms, one.trace.profile.step_ms);
  html::BarChart chart(html::scale_up_to(longest_ms));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const timeline::Analysis& trace = cases[i].trace;
    const std::string figure = short_ms(trace.profile.step_ms) + " ms";
    chart.add_row({.label = trace.case_name,
                   .marks = chart.bar(0, trace.profile.step_ms, traced_colour(trace), figure),
                   .figure = figure,
                   .link = fmt::format("c{}", i)});
  }
  return chart.html("ms a step, under the profiler");
}

}  // namespace

std::string explanation_html(const Explanation& explanation) {
  using html::boxed;
  html::Heading heading{
      .source = "trace", .subject = traced_subject(explanation), .answer = traced_answer(explanation)};
  if (explanation.baseline)
    heading.sentences.push_back("First: " + trace_sentence(*explanation.baseline) + ".");
  heading.sentences.push_back((explanation.baseline ? "Second: " : "From ") +
                              trace_sentence(explanation.trace) + ".");
  return html::document(
      heading,
      boxed("Verdict", verdict_facts(explanation, html::rest_after(heading.answer, explanation.verdict))) +
          boxed("Causes", html::findings_list(explanation.findings)) +
          boxed(explanation.trace.steps.empty() ? "The whole trace" : "The median step",
                html::step_timelines(sketches_of(explanation))) +
          boxed("Ranks, the slowest first", explanation.ranks ? rank_bars(*explanation.ranks) : "") +
          boxed(explanation.baseline ? "Where the second trace's time goes" : "Where the time goes",
                time_tables(explanation)) +
          boxed("What this cannot tell", html::bullets(explanation.limits)));
}

std::string cases_html(std::span<const Explanation> cases) {
  std::vector<html::TitledSketch> sketches;
  std::string sections;
  for (const Explanation& one : cases) {
    sections += fmt::format("<section id=c{}>", sketches.size()) + html::element("h2", one.trace.case_name) +
                html::caption("From " + trace_sentence(one.trace) + ".") + verdict_facts(one, one.verdict) +
                html::titled("Causes", html::findings_list(one.findings)) +
                html::titled("Where the time goes", time_tables(one)) +
                html::folded_away("What this cannot tell", html::bullets(one.limits)) + "</section>\n";
    sketches.push_back({one.trace.case_name, &one.trace.sketch});
  }
  const auto [quickest, slowest] = std::ranges::minmax_element(
      cases, {}, [](const Explanation& one) { return one.trace.profile.step_ms; });
  const html::Heading heading{
      .source = "trace",
      .subject = fmt::format("{} traced cases on {}", cases.size(), traced_device(cases[0].trace)),
      .answer = fmt::format("A step takes from {} ms ({}) to {} ms ({})",
                            short_ms(quickest->trace.profile.step_ms), quickest->trace.case_name,
                            short_ms(slowest->trace.profile.step_ms), slowest->trace.case_name),
      .sentences = {cases_verdict(cases)}};
  return html::document(
      heading, html::boxed("Cases", case_bars(cases) + html::table(traced_case_table(cases))) +
                   html::boxed("The median step of each", html::step_timelines(sketches)) + sections);
}

}  // namespace ampbench
