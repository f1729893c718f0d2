#include "reports/json/saved_runs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/core/files.h"
#include "reports/json/accuracy_json.h"
#include "reports/json/explained_run.h"
#include "reports/json/shared_fields.h"

namespace ampbench {

namespace {

constexpr std::size_t kLargestResults = std::size_t{1} << 30;
constexpr int kDeepestJson = 32;

// Google Benchmark writes NaN and infinity bare, which JSON cannot hold. They become null.
std::size_t bare_non_number_at(std::string_view text) {
  for (const std::string_view word : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

// It also limits the nesting, since the JSON library copies values by recursion.
std::string as_valid_json(std::string_view text) {
  std::string valid;
  std::size_t copied = 0;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') ++i;
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    depth += letter == '[' || letter == '{' ? 1 : (letter == ']' || letter == '}' ? -1 : 0);
    if (depth > kDeepestJson)
      throw InputError("it nests more than {} deep, which no results file does", kDeepestJson);
    const bool may_begin_one = letter == 'N' || letter == 'I' || letter == '-';
    if (const std::size_t length = may_begin_one ? bare_non_number_at(text.substr(i)) : 0) {
      valid.append(text.substr(copied, i - copied)).append("null");
      copied = i + length;
      i = copied - 1;
    }
  }
  return valid.append(text.substr(copied));
}

void check_case_figures(const CaseResult& result, std::size_t number) {
  const auto is_time = [](double ms) { return ms > 0 && ms < 1e15; };
  bool sound = !result.spec.workload.empty() &&
               (result.spec.batch > 0 || result.spec.subject == SubjectKind::library) &&
               (result.status == Status::ok || !result.timing);
  if (result.status == Status::ok && !result.model) sound = sound && result.timing;
  if (result.timing)
    sound = sound && is_time(result.timing->step_ms.median) &&
            std::ranges::all_of(result.timing->step_ms.samples, is_time);
  if (result.speedup)
    sound = sound && result.timing && is_time(result.speedup->low) &&
            result.speedup->low <= result.speedup->median && result.speedup->median <= result.speedup->high;
  if (!sound)
    throw InputError("it is damaged: case {} lacks its workload, batch or time, or has impossible figures",
                     number);
}

void check_format(const Json& json) {
  if (!json.at("format").is_number_integer() || json.at("format") < 1)
    throw InputError("it is damaged: its format is no version number");
  if (json.at("format") > 1)
    throw InputError("it has format {}, and this ampbench reads format 1; update ampbench",
                     json.at("format").dump());
}

accuracy::Report from_accuracy_file(const Json& json) {
  check_format(json);
  accuracy::Report report;
  decode(json, report);
  const auto is_sound = [](const accuracy::Curve& curve) { return !curve.loss.empty(); };
  if (report.workload.empty() || report.outputs.empty() || !std::ranges::all_of(report.training, is_sound))
    throw InputError("it is damaged: it lacks its workload, its outputs or a curve's losses");
  return report;
}

Results from_results_file(const Json& json) {
  check_format(json);
  Results results;
  results.complete = true;
  decode(json, results);
  const std::string& source = results.platform.source;
  if (source != "measured" && source != "simulated" && source != "modelled")
    throw InputError("its source, '{}', is not that of a run or a plan", source);
  for (std::size_t i = 0; i < results.cases.size(); ++i) check_case_figures(results.cases[i], i + 1);
  for (std::size_t i = 0; i < results.yardstick.size(); ++i) check_case_figures(results.yardstick[i], i + 1);
  if (const auto& shard = results.shard; shard && (shard->index < 1 || shard->index > shard->count))
    throw InputError("it is damaged: it claims to be shard {} of {}", shard->index, shard->count);
  return results;
}

Results from_benchmark_file(const Json& json) {
  const Json& context = json.at("context");
  if (!context.contains("device_kind"))
    throw InputError("it comes from a Google Benchmark program that is not one of ampbench's");
  Results results{.command = std::filesystem::path(context.value("executable", "")).filename().string(),
                  .started = context.value("date", ""),
                  .complete = true};
  results.platform = {context.at("source"),
                      {.kind = context.at("device_kind"),
                       .name = context.at("device"),
                       .compute_capability = context.value("compute_capability", "")}};
  for (const char* key :
       {"cuda_runtime", "cublas", "cudnn", "nvidia_driver", "onednn", "cold_l2", "hold_queue"}) {
    if (context.contains(key)) results.platform.software[key] = context.at(key);
  }
  const std::map<std::string, double> milliseconds{{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
  for (const Json& row : json.at("benchmarks")) {
    if (row.contains("aggregate_name") && row.at("aggregate_name") != "median") continue;
    const std::string name = row.value("run_name", row.at("name").get<std::string>());
    OperationResult operation{name.substr(0, std::min(name.find("/iterations:"), name.find("/manual_time"))),
                              row.value("error_message", row.value("label", ""))};
    if (row.contains("flops_per_s") && milliseconds.contains(row.at("time_unit"))) {
      operation.ms = row.at("real_time").get<double>() * milliseconds.at(row.at("time_unit"));
      operation.flops_per_s = row.at("flops_per_s");
      operation.bytes_per_s = row.at("bytes_per_s");
      operation.share_of_ceiling = row.at("share_of_ceiling");
    }
    // The median of repetitions comes after them, and takes their place.
    if (!results.operations.empty() && results.operations.back().name == operation.name)
      results.operations.pop_back();
    results.operations.push_back(operation);
  }
  return results;
}

Json parse_saved_json(std::string_view text) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) throw InputError("it is empty");
  try {
    return Json::parse(as_valid_json(text));
  } catch (const Json::parse_error& error) {
    throw InputError(
        "it is damaged, or is not JSON, at byte {}; give a results.json that `ampbench run` wrote",
        error.byte);
  } catch (const Json::exception& error) {
    throw InputError("it is damaged: {}", error.what());
  }
}

Saved saved_from(const Json& json) {
  try {
    if (json.contains("format") && json.contains("kind") && json.at("kind") == "accuracy")
      return {{}, {from_accuracy_file(json)}};
    Saved saved;
    if (is_an_explanation(json)) {
      check_format(json);
      return {.runs = {explained_run(json)}};
    }
    if (json.contains("format") && (json.contains("cases") || json.at("format") != 1)) {
      saved.runs = split_by_gpu(from_results_file(json));
    } else if (json.contains("context") && json.contains("benchmarks")) {
      saved.runs.push_back(from_benchmark_file(json));
    } else {
      throw InputError("it is JSON, but not from `ampbench run`, `ampbench plan` or a bench_ program");
    }
    return saved;
  } catch (const Json::exception& error) {
    throw InputError("it is damaged: {}", error.what());
  }
}

// Besides results.json.
enum class AlsoTaken { nothing, accuracies, explanations };

std::vector<std::filesystem::path> saved_files(const std::string& path, const std::set<std::string>& names) {
  namespace fs = std::filesystem;
  std::vector<fs::path> files;
  std::error_code error;
  if (!fs::is_directory(path, error)) files.emplace_back(path);
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
       entry != fs::end(entry); entry.increment(error)) {
    if (names.contains(entry->path().filename())) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

Saved read_files_under(const std::string& path, AlsoTaken also) {
  const bool with_accuracy = also == AlsoTaken::accuracies;
  auto files = saved_files(path, {"results.json", with_accuracy ? kAccuracyFile : ""});
  if (files.empty()) {
    files = saved_files(path, {"explain.json"});
    if (!files.empty() && also != AlsoTaken::explanations)
      throw InputError("{} comes from `ampbench explain`, which wrote a report of its own there", path);
  }
  if (files.empty()) throw InputError("{} holds no results.json; give the --out folder of a run", path);
  Saved all;
  for (const std::filesystem::path& file : files) {
    const std::string text = read_file(file, kLargestResults);
    try {
      Saved saved = parse_saved(text);
      if (!with_accuracy && !saved.accuracies.empty())
        throw InputError("it comes from `ampbench accuracy`, and holds no times");
      if (also != AlsoTaken::explanations && !saved.runs.empty() && saved.runs[0].platform.source == "trace")
        throw InputError("it comes from `ampbench explain`, whose --out writes a report of its own");
      for (Results& run : saved.runs)
        all.runs.emplace_back(std::move(run)).origin =
            std::filesystem::absolute(file).lexically_normal().string();
      std::ranges::move(saved.accuracies, std::back_inserter(all.accuracies));
    } catch (const InputError& error) {
      throw InputError("{}: {}", file.string(), error.what());
    }
  }
  return all;
}

}  // namespace

Saved parse_saved(std::string_view text) { return saved_from(parse_saved_json(text)); }

Saved read_saved(const std::string& path) { return read_files_under(path, AlsoTaken::accuracies); }

std::vector<Results> read_saved_runs(const std::string& path) {
  return read_files_under(path, AlsoTaken::nothing).runs;
}

bool holds_saved_files(const std::string& folder) {
  return !saved_files(folder, {"results.json", "explain.json"}).empty();
}

std::vector<Results> read_runs_or_explanations(const std::string& path) {
  return read_files_under(path, AlsoTaken::explanations).runs;
}

}  // namespace ampbench
