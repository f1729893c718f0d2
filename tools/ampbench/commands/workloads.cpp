#include "harness/core/text.h"
#include "harness/training/model.h"
#include "reports/json/listings_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {
namespace {

struct WorkloadsFlags {
  std::string show;
  bool json = false;
};

WorkloadSummary summarise_workload(const WorkloadSource& source) {
  const Workload workload = read_workload(source, {});
  return {.name = workload.name,
          .description = workload.description,
          .parameters = build_model({workload}, {}).state.parameter_count(),
          .batch = workload.batch,
          .input = workload.input,
          .loss = name_of(workload.loss),
          .optimizer = name_of(workload.optimizer.kind),
          .variables = workload.root.variables()};
}

std::string workload_paragraph(const WorkloadSummary& workload) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : workload.variables) variables.push_back(fmt::format("{}={}", name, value));
  return wrapped(fmt::format("{}: {} parameters, input {}, {}, {}", workload.name,
                             with_commas(workload.parameters), shape_text(workload.input), workload.loss,
                             workload.optimizer)) +
         wrapped(workload.description, "  ", "  ") +
         wrapped("Variables: " + join(variables, " "), "  ", "    ");
}

int list_workloads(const WorkloadsFlags& flags) {
  if (!flags.show.empty()) {
    // Line by line, since --show may name a user's file.
    const std::string text = find_workload(flags.show).text;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      fmt::print("{}\n", printable(text.substr(start, end - start)));
    }
    return kDone;
  }
  std::vector<WorkloadSummary> summaries;
  std::vector<std::string> paragraphs;
  for (const WorkloadSource& source : builtin_workloads()) {
    paragraphs.push_back(workload_paragraph(summaries.emplace_back(summarise_workload(source))));
  }
  fmt::print("{}", flags.json ? workloads_json(summaries) : join(paragraphs, "\n"));
  return kDone;
}

}  // namespace

Command workloads_command() {
  const auto flags = std::make_shared<WorkloadsFlags>();
  return {"workloads",
          "List the built-in workloads, at full size.",
          {{"--show", "NAME", "Print one's file, to start your own from", &flags->show},
           {"--json", "", "Print the list as JSON", &flags->json}},
          [flags] { return list_workloads(*flags); }};
}

}  // namespace ampbench
