#include <memory>

#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/explain_traces.h"
#include "tools/ampbench/commands/script_flags.h"
#include "tools/ampbench/runner/output_folder.h"
#include "tools/ampbench/runner/script_run.h"

namespace ampbench {
namespace {

int explain_script(ExplainFlags flags, const ScriptFlags& script_flags, const FailOn& fail_on) {
  refuse_for_a_script({{"a trace", !flags.traces.empty()}});
  pytorch::ScriptOptions script = script_flags.options("auto");
  // Claimed now, so that an earlier report there is refused before the script runs.
  std::optional<OutputFolder> out;
  if (!flags.out.empty()) script.out = out.emplace(flags.out, flags.overwrite, "explain.json").path();
  return with_trace_as_written(script,
                               [&](const std::filesystem::path& trace, std::vector<std::string> caveats) {
                                 out.reset();
                                 flags.traces = {trace.string()};
                                 flags.name = script.subject_name();
                                 flags.caveats = std::move(caveats);
                                 return explain_traces(flags, fail_on);
                               });
}

}  // namespace

Command explain_command() {
  const auto flags = std::make_shared<ExplainFlags>();
  const auto script = std::make_shared<ScriptFlags>();
  Command command{
      "explain",
      "Say why a PyTorch or Nsight Systems trace is slow, or what changed from an FP32 trace to an AMP one. "
      "To record your script first: ampbench explain [OPTIONS] -- python train.py",
      {{"traces", "TRACE [AMP_TRACE]",
        "A .json, .sqlite or .nsys-rep file, plain or packed; a folder of them; or - for standard input",
        &flags->traces},
       {"--json", "", "Print every finding and figure as JSON", &flags->json},
       fail_on_flag(flags->fail_on),
       {"--out", "DIR", "Write report.html and explain.json there", &flags->out},
       {"--overwrite", "", "Replace an earlier report in --out", &flags->overwrite}},
      [flags, script] {
        script->refuse_without_script(/*may_have_name=*/true);
        flags->name = script->name();
        const FailOn fail_on(flags->fail_on, [](Cause cause) { return traits_of(cause).rule != nullptr; });
        return script->given() ? explain_script(*flags, *script, fail_on) : explain_traces(*flags, fail_on);
      }};
  script->add_to(command);
  return command;
}

}  // namespace ampbench
