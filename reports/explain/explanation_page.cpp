// `explain` as a page.
#include <set>

#include "reports/explain/explanation.h"
#include "reports/html/markup.h"

namespace ampbench {
namespace {

using timeline::KernelClass;

// The classes are more than a reader can tell apart by colour.
std::pair<std::string, std::string> colour_and_words(KernelClass kind) {
  using enum KernelClass;
  if (kind == tensor_core) return {"tf32", "tensor cores"};
  if (kind == matmul || kind == matmul_helper) return {"bf16", "matmul without tensor cores"};
  if (kind == cast || kind == layout || kind == scaler) return {"scaler", "casts, layout, scaler"};
  if (kind == communication) return {"clip", "communication"};
  return {"fp32", "other work"};
}

// Two lanes on one time axis: the host's phase, and how busy the GPU is.
std::string step_sketch(const timeline::Analysis& trace) {
  const timeline::Sketch& sketch = trace.sketch;
  if (!(sketch.ms > 0)) return "";
  std::string host;
  std::string gpu;
  std::set<std::pair<std::string, std::string>> phases;
  std::set<std::pair<std::string, std::string>> classes;
  for (std::size_t i = 0; i < sketch.slices.size(); ++i) {
    const timeline::Slice& slice = sketch.slices[i];
    if (slice.phase) {
      host += fmt::format("<rect class={} x={} width=1 height=1 />", name_of(*slice.phase), i);
      phases.emplace(name_of(*slice.phase), name_of(*slice.phase));
    }
    if (slice.busy <= 0) continue;
    gpu += fmt::format("<rect class={} x={} y={:.2f} width=1 height={:.2f} />",
                       colour_and_words(slice.kind).first, i, 1 - slice.busy, slice.busy);
    classes.insert(colour_and_words(slice.kind));
  }
  const auto lane = [&](const char* name, const std::string& marks, const auto& keys) {
    return fmt::format(
               "<h4>{0}</h4><svg class=sketch viewBox=\"0 0 {1} 1\" preserveAspectRatio=none role=img "
               "aria-label=\"{0}\">{2}</svg>",
               name, sketch.slices.size(), marks) +
           html::legend({keys.begin(), keys.end()});
  };
  return lane("The CPU&#39;s phase", host, phases) +
         (trace.gpu ? lane("The GPU; what is blank is idle", gpu, classes) : "") +
         html::element("small", fmt::format("From left to right, {} ms.", milliseconds_text(sketch.ms)));
}

std::string explanation_body(const Explanation& explanation) {
  using html::boxed;
  using html::element;
  std::string lines;
  for (const auto& [label, line] : summary_lines(explanation))
    lines += element("dt", label) + element("dd", line);
  std::string body = boxed("Verdict", "<p>" + element("strong", explanation.verdict) + "</p><dl>" + lines +
                                          "</dl>" + html::table(change_table(explanation)));
  body += boxed("Causes", html::findings_list(explanation.findings));
  const std::string sketches = explanation.baseline
                                   ? html::titled("First trace", step_sketch(*explanation.baseline)) +
                                         html::titled("Second trace", step_sketch(explanation.trace))
                                   : step_sketch(explanation.trace);
  body += boxed(explanation.trace.steps.empty() ? "The whole trace" : "A typical step", sketches);
  std::string tables;
  for (const Table& table : detail_tables(explanation, 25)) tables += html::table(table);
  body += boxed("Where the time goes", tables) +
          boxed("What this cannot tell", html::bullets(explanation.limits));
  return body;
}

}  // namespace

std::string explanation_html(const Explanation& explanation) {
  std::vector<std::string> header;
  if (explanation.baseline) header.push_back("First: " + trace_sentence(*explanation.baseline) + ".");
  header.push_back((explanation.baseline ? "Second: " : "From ") + trace_sentence(explanation.trace) + ".");
  return html::document("ampbench: explain", "trace", header, explanation_body(explanation));
}

std::string cases_html(std::span<const Explanation> cases) {
  std::string body = html::boxed("Cases", html::table(traced_case_table(cases)));
  for (const Explanation& one : cases) {
    body += html::element("h2", one.trace.case_name) +
            html::element("small", "From " + trace_sentence(one.trace) + ".") + explanation_body(one);
  }
  return html::document("ampbench: explain", "trace", {cases_verdict(cases)}, body);
}

}  // namespace ampbench
