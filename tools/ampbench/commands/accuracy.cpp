#include "reports/accuracy/accuracy.h"
#include "harness/accuracy/config_check.h"
#include "harness/accuracy/outputs.h"
#include "harness/accuracy/script_check.h"
#include "harness/accuracy/tf32.h"
#include "harness/accuracy/training.h"
#include "harness/backend/loader/open.h"
#include "harness/checkpoint/checkpoint.h"
#include "harness/checkpoint/mapped_file.h"
#include "harness/checkpoint/npy.h"
#include "harness/checkpoint/token_ids.h"
#include "harness/core/files.h"
#include "harness/core/flag_values.h"
#include "harness/core/interrupt.h"
#include "harness/core/text.h"
#include "reports/json/accuracy_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/fail_on.h"
#include "tools/ampbench/commands/keep_flag.h"
#include "tools/ampbench/commands/script_flags.h"
#include "tools/ampbench/runner/output_folder.h"
#include "tools/ampbench/runner/suite.h"

namespace ampbench {
namespace {

using accuracy::Report;

struct AccuracyFlags {
  FlagTexts precision, loop, set, keep_fp32;
  std::string workload, device = "auto", size, batch, weights, input, steps = "0", seed = "0", out;
  std::string mode = "train", fail_on;
  ScriptFlags script;
  bool no_cure = false, json = false, overwrite = false, no_gradients = false, save_outputs = false;
};

// What everything is compared with comes first, asked for or not.
template <class Enum>
std::vector<Enum> led_by(Enum first, const std::vector<Enum>& chosen) {
  std::vector<Enum> values{first};
  for (const Enum value : chosen) {
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return values;
}

void show_progress(const std::string& text) { fmt::print(stderr, "{}\n", text); }

void naming_the_file(const char* flag, const std::string& path, const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError& error) {
    throw InputError("{} {}: {}", flag, path, error.what());
  }
}

void read_files(const AccuracyFlags& flags, accuracy::Subject& subject, Report& report) {
  const bool reads_tokens = build_model({subject.workload}, {.mode = Mode::infer}).variants[0].vocab > 0;
  if (!flags.input.empty()) {
    constexpr std::size_t kLargestInput = std::size_t{1} << 30;
    const MappedFile file(flags.input);
    const std::string_view bytes = file.bytes();
    refuse_if_over(flags.input, bytes.size(), kLargestInput);
    naming_the_file("--input", flags.input, [&] {
      subject.set_input(is_npy(bytes) || !reads_tokens || flags.input.ends_with(".npy")
                            ? parse_npy(bytes)
                            : parse_token_ids(bytes));
    });
  }
  if (flags.weights.empty()) {
    report.notes.emplace_back(
        "The weights are seeded random ones, which understate the risk: trained ones have outliers. Pass "
        "--weights.");
    return;
  }
  std::vector<std::string> unused;
  naming_the_file("--weights", flags.weights, [&] {
    const Checkpoint checkpoint(flags.weights);
    report.unlike_the_checkpoint = accuracy::differences_from(checkpoint.config(), subject.workload);
    subject.weights = accuracy::weights_for(subject.workload, checkpoint.tensors(), unused);
  });
  if (!unused.empty())
    report.notes.push_back(
        fmt::format("No layer took {} of the checkpoint's weights, such as {}.", unused.size(), unused[0]));
  if (flags.input.empty())
    report.notes.emplace_back("The input is synthetic, and real data may reach larger values. Pass --input.");
}

accuracy::Subject make_subject(const AccuracyFlags& flags, Report& report) {
  if (flags.workload.empty())
    throw InputError(
        "name a workload or a TOML file, which `ampbench workloads` lists, or give your script's command "
        "after `--`");
  if (!flags.batch.empty() && !flags.input.empty()) throw InputError("--input sets the batch; drop --batch");
  const bool on_cpu = report.platform.device.kind == "cpu";
  const bool has_files = !flags.weights.empty() || !flags.input.empty();
  const WorkloadSource source = find_workload(flags.workload);
  const WorkloadChoices choices{
      .size = !flags.size.empty()    ? parse_name<Size>(flags.size)
              : on_cpu && !has_files ? Size::small
                                     : Size::full,
      .overrides = assignments("--set", flags.set),
      .batch = flags.batch.empty() ? 0 : whole_value("--batch", flags.batch, kPositive)};
  reject_unknown_variables({source}, choices);
  accuracy::Subject subject{
      .workload = read_workload(source, choices),
      .keep_fp32 = kept_patterns(flags.keep_fp32, {source}, choices),
      .seed = static_cast<unsigned>(whole_value("--seed", flags.seed, {0, 4294967295.0}))};
  // A checkpoint needs the full model, but a laptop does not need the full batch.
  if (on_cpu && has_files && flags.size.empty() && flags.batch.empty())
    subject.workload.batch = std::min<Index>(subject.workload.batch, 2);
  read_files(flags, subject, report);
  report.workload = subject.workload.name;
  report.size = choices.size;
  report.overrides = choices.overrides;
  report.keep_fp32 = subject.keep_fp32;
  report.seed = subject.seed;
  report.input_shape = subject.workload.input;
  report.input_shape.insert(report.input_shape.begin(), subject.workload.batch);
  report.real_weights = !flags.weights.empty();
  report.real_input = !flags.input.empty();
  return subject;
}

// Returns the precisions that ran.
std::vector<Precision> add_outputs(Backend& backend, const accuracy::Subject& subject,
                                   const std::vector<Precision>& precisions,
                                   const accuracy::OutputCheck::OutputSink& sink, Report& report) {
  show_progress("outputs in fp32");
  accuracy::OutputCheck outputs(backend, subject, sink);
  std::vector<Precision> ran;
  for (const Precision precision : precisions) {
    if (precision != Precision::fp32) show_progress("outputs in " + name_of(precision));
    const accuracy::PrecisionOutputs& found = report.outputs.emplace_back(outputs.check(precision));
    if (found.status == Status::ok) {
      ran.push_back(precision);
    } else {
      report.notes.push_back(
          fmt::format("{}: {}. --device cpu emulates it.", name_of(precision), found.reason));
    }
  }
  return ran;
}

void add_curves(Backend& backend, accuracy::Subject& subject, const std::vector<Precision>& precisions,
                const std::vector<LoopOrder>& loops, int steps, Report& report) {
  if (subject.workload.clip == 0 && std::ranges::count(loops, LoopOrder::clip_before_unscale) > 0) {
    subject.workload.clip = 1;
    report.notes.emplace_back("The workload does not clip, so every curve clips at a norm of 1.");
  }
  for (const Precision precision : precisions) {
    for (const LoopOrder loop : loops) {
      show_progress(fmt::format("training in {}", curve_name({precision, loop})));
      report.training.push_back(train(backend, subject, precision, loop, steps));
    }
  }
}

std::vector<Precision> precisions_to_check(const AccuracyFlags& flags) {
  std::vector<Precision> precisions = without_as_is(enum_list<Precision>("--precision", flags.precision));
  if (precisions.empty()) precisions = {Precision::tf32, Precision::fp16, Precision::bf16};
  return led_by(Precision::fp32, precisions);
}

void present(Report& report, const AccuracyFlags& flags, const std::optional<OutputFolder>& out) {
  conclude(report);
  fmt::print("{}", flags.json ? accuracy_json(report) : accuracy_text(report, wants_bold()));
  if (!out) return;
  out->save_page(accuracy_json(report), accuracy_html(report));
  fmt::print(flags.json ? stderr : stdout, "\nReport: {}\n", printable(out->report_path().string()));
}

int check_users_model(const AccuracyFlags& flags, const std::vector<std::string>& arguments,
                      const FailOn& fail_on) {
  refuse_for_a_script({{"a workload", !flags.workload.empty()},
                       {"--weights", !flags.weights.empty()},
                       {"--input", !flags.input.empty()},
                       {"--loop", !flags.loop.empty()},
                       {"--size", !flags.size.empty()},
                       {"--batch", !flags.batch.empty()},
                       {"--set", !flags.set.empty()},
                       {"--save-outputs", flags.save_outputs}});
  const accuracy::ScriptQuestion question{
      .precisions = precisions_to_check(flags),
      .gradients = !flags.no_gradients,
      .cure = !flags.no_cure,
      .steps = static_cast<int>(whole_value("--steps", flags.steps, {0, 1e6}))};
  if (std::ranges::count(question.precisions, Precision::fp8) > 0)
    throw InputError("--precision: autocast has no fp8, so it is only for workloads, such as llama");
  pytorch::ScriptOptions script = flags.script.options(flags.device);
  script.inference = enum_list<Mode>("--mode", {flags.mode}).at(0) == Mode::infer;
  Report report{.command = command_line(arguments),
                .workload = script.subject_name(),
                .keep_fp32 = kept_patterns(flags.keep_fp32),
                .seed = static_cast<unsigned>(whole_value("--seed", flags.seed, {0, 4294967295.0}))};
  std::optional<OutputFolder> out;
  if (!flags.out.empty()) script.out = out.emplace(flags.out, flags.overwrite, kAccuracyFile).path();
  defer_interrupts(SecondSignal::is_deferred);  // The script's processes must be ended first.
  pytorch::Session session(script);
  pytorch::Stepper stepper(session);
  report.platform = session.facts().platform;
  report.platform.software["ampbench"] = AMPBENCH_VERSION;
  check_script(stepper, question, report);
  session.stop(/*for_good=*/true);
  std::ranges::move(stepper.notes(), std::back_inserter(report.notes));
  present(report, flags, out);
  const bool all_ran =
      std::ranges::count(report.outputs, Status::failed, &accuracy::PrecisionOutputs::status) == 0;
  return all_ran ? fail_on.exit_code(report.findings) : kFailed;
}

bool is_about_accuracy(Cause cause) {
  using enum Cause;
  return std::ranges::count(std::array{overflow, rounding, low_precision_weights, loop_order, scaler_misuse},
                            cause) > 0;
}

int check_accuracy(const AccuracyFlags& flags, const std::vector<std::string>& arguments) {
  const FailOn fail_on(flags.fail_on, is_about_accuracy);
  if (flags.script.given()) return check_users_model(flags, arguments, fail_on);
  flags.script.refuse_without_script();
  if (flags.no_cure || flags.mode != "train")
    throw InputError("--mode and --no-cure are for a script; give its command after `--`");
  std::vector<Precision> precisions = precisions_to_check(flags);
  const std::vector<LoopOrder> loops = led_by(LoopOrder::correct, enum_list<LoopOrder>("--loop", flags.loop));
  const auto steps = static_cast<int>(whole_value("--steps", flags.steps, {0, 1e6}));
  if (steps == 0 && !flags.loop.empty()) throw InputError("--loop changes how it trains; add --steps 100");
  if (flags.save_outputs && flags.out.empty())
    throw InputError("--save-outputs needs a folder; pass --out DIR");
  OpenDevice device = open_device(flags.device);
  if (!device.backend->has_own_queue())
    device.backend = accuracy::with_emulated_tf32(std::move(device.backend));
  Report report{.platform = device.platform, .command = command_line(arguments)};
  report.platform.software["ampbench"] = AMPBENCH_VERSION;
  accuracy::Subject subject = make_subject(flags, report);
  std::optional<OutputFolder> out;
  if (!flags.out.empty()) out.emplace(flags.out, flags.overwrite, kAccuracyFile);
  accuracy::OutputCheck::OutputSink save;
  if (out && flags.save_outputs) {
    save = [folder = out->path()](Precision precision, const Shape& shape, const accuracy::Floats& values) {
      write_file(folder / (name_of(precision) + ".npy"), npy_bytes(shape, values));
    };
  }
  precisions = add_outputs(*device.backend, subject, precisions, save, report);
  // Training needs more memory than inference, and a batch norm needs a batch. Neither should cost the
  // outputs.
  int code = kDone;
  try {
    if (!flags.no_gradients)
      report.gradients = check_gradients(*device.backend, subject, precisions, show_progress);
    if (steps > 0) add_curves(*device.backend, subject, precisions, loops, steps, report);
  } catch (const Error& error) {
    report.notes.push_back(fmt::format("Backward could not run: {}.", error.what()));
    code = kFailed;
  }
  present(report, flags, out);
  return code == kDone ? fail_on.exit_code(report.findings) : code;
}

}  // namespace

Command accuracy_command(const std::vector<std::string>& arguments) {
  const auto flags = std::make_shared<AccuracyFlags>();
  AccuracyFlags& f = *flags;
  Command command{
      "accuracy",
      "Show what each precision does to outputs, gradients and the loss curve. For your own script: ampbench "
      "accuracy [OPTIONS] -- python train.py",
      {{"workload", "NAME|FILE.toml", "A built-in workload or your own file", &f.workload},
       {"--precision", "LIST", "tf32, fp16, bf16 (default: all), torch-default; for a workload also fp8",
        &f.precision},
       {"--weights", "PATH",
        "A .safetensors file, an index of shards, or a model's folder (default: seeded random weights)",
        &f.weights},
       {"--input", "FILE", "A .npy array, or for a language model a text file of token ids", &f.input},
       keep_flag(f.keep_fp32),
       {"--steps", "N", "Also train each precision for N steps", &f.steps},
       {"--loop", "LIST", "correct, clip-before-unscale, zero-before-step", &f.loop},
       {"--no-gradients", "", "Skip the backward pass", &f.no_gradients},
       {"--no-cure", "", "For a script: do not look for modules to keep in FP32", &f.no_cure},
       {"--mode", "MODE", "train (default), or infer for a script with no optimizer", &f.mode},
       {"--device", "DEVICE", "auto (default), cpu, cuda:N", &f.device},
       {"--size", "SIZE", "full (default on a GPU or with files), small, tiny", &f.size},
       {"--batch", "N", "The batch size", &f.batch},
       {"--set", "NAME=VALUE", "Override a workload's variable", &f.set},
       {"--seed", "N", "For weights and data (default: 0)", &f.seed},
       fail_on_flag(f.fail_on),
       {"--json", "", "Print every figure as JSON", &f.json},
       {"--out", "DIR", "Write report.html and accuracy.json there", &f.out},
       {"--save-outputs", "", "Also write each precision's output there, as fp16.npy and so on",
        &f.save_outputs},
       {"--overwrite", "", "Replace an earlier report in --out", &f.overwrite}},
      [flags, arguments] { return check_accuracy(*flags, arguments); }};
  f.script.add_to(command);
  return command;
}

}  // namespace ampbench
