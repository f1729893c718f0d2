#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/explain_traces.h"

#include <memory>

namespace ampbench {

Command explain_command() {
  const auto flags = std::make_shared<ExplainFlags>();
  return {
      "explain",
      "Say why a PyTorch or Nsight Systems trace is slow, or what changed from an FP32 trace to an AMP one.",
      {{"traces", "TRACE [AMP_TRACE]", "A .json, .json.gz, .sqlite or .nsys-rep file", &flags->traces},
       {"--json", "", "Print every finding and figure as JSON", &flags->json},
       {"--out", "DIR", "Write report.html and explain.json there", &flags->out},
       {"--overwrite", "", "Replace an earlier report in --out", &flags->overwrite}},
      [flags] { return explain_traces(*flags); }};
}

}  // namespace ampbench
