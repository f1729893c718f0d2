#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness/accuracy/tensor_names.h"
#include "harness/catalogue/catalogue.h"
#include "harness/checkpoint/checkpoint.h"
#include "harness/checkpoint/npy.h"
#include "harness/checkpoint/token_ids.h"
#include "harness/core/files.h"
#include "harness/subjects/engine/matrix.h"
#include "harness/subjects/engine/traced_ops.h"
#include "harness/timeline/readers/read_trace.h"
#include "harness/training/model.h"
#include "reports/csv.h"
#include "reports/documents/markdown.h"
#include "reports/documents/page.h"
#include "reports/json/comparison_json.h"
#include "reports/json/explanation_json.h"
#include "reports/json/saved_runs.h"

namespace ampbench::fuzz {
namespace {

void feed_trace(std::string_view bytes) {
  // SQLite wants a real name, so a memory file will not do.
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("ampbench-fuzz-{}", getpid());
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
  const std::shared_ptr<void> remover(nullptr, [&](void*) { unlink(path.c_str()); });
  if (!write_all(file.get(), bytes)) throw Error("cannot write {}", path.string());
  // It would start nsys.
  if (bytes.starts_with("NVIDIA Tegra")) return;
  std::vector<timeline::NamedAnalysis> all;
  for (timeline::Analysis& one : timeline::analyse_each(timeline::read_trace(path)))
    all.push_back({"", std::move(one)});
  std::optional<timeline::Ranks> ranks;
  const timeline::Analysis analysis = timeline::rank_to_describe(std::move(all), ranks);
  const Explanation explanation = explain(analysis, analysis, ranks);
  explanation_text(explanation, false);
  if (bytes.size() % 8 == 0) explanation_html(explanation);  // It takes ten times as long as the rest.
  explanation_json(explanation);
  for (const TracedOp& op : traced_ops_of(analysis).ops) static_cast<void>(op.ops({}));
}

void feed_workload(std::string_view bytes) {
  const WorkloadSource source{"fuzz.toml", std::string(bytes)};
  const CaseSpec spec =
      expand_cases(source, Axes{.size = Size::tiny}.choose(&StepSettings::precision, {Precision::fp16}), true)
          .at(0);
  const std::vector<Workload> sizes = workload_sizes(source, spec);
  const Model model = build_model(sizes, spec.settings);
  const accuracy::TensorNames names(sizes[0].root);
  for (const LayerRecord& layer : model.variants[0].layers) static_cast<void>(names.of(layer.name));
}

void feed_results(std::string_view bytes) {
  Saved saved = parse_saved(bytes);
  if (saved.runs.empty()) saved.runs.emplace_back();
  const Comparison comparison(saved.runs, saved.runs, 3, /*all_required=*/true);
  comparison_markdown(comparison);
  comparison_json(comparison);
  if (saved.runs[0].platform.source == "trace") return;  // Only `compare` takes those.
  results_html(saved.runs, saved.accuracies);
  results_csv(saved.runs);
  results_markdown(saved.runs);
}

}  // namespace

void feed(std::string_view target, std::string_view bytes) {
  try {
    if (target == "trace" || target == "nsys" || target == "nvprof") {
      feed_trace(bytes);
    } else if (target == "gpu") {
      parse_gpu_file(bytes, "fuzz.toml");
    } else if (target == "workload") {
      feed_workload(bytes);
    } else if (target == "results") {
      feed_results(bytes);
    } else if (target == "safetensors") {
      for (const auto& entry : parse_safetensors(bytes)) stored_values(entry.second);
    } else if (target == "shards") {
      parse_shard_index(bytes);
    } else if (target == "npy") {
      parse_npy(bytes);
    } else if (target == "tokens") {
      parse_token_ids(bytes);
    } else {
      throw Error("there is no target '{}'", target);
    }
  } catch (const InputError&) {
    // Refusing is the other right answer.
  }
}

}  // namespace ampbench::fuzz
