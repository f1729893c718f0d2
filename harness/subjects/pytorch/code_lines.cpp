#include "harness/subjects/pytorch/code_lines.h"

#include "harness/core/text.h"

namespace ampbench::pytorch {
namespace {

// A module's name is the user's text. JSON's escapes are Python's too.
std::string python_string(const std::string& text) { return json_text(text); }

std::string autocast_lines(Precision precision, Mode mode, const ScriptFacts& facts) {
  const std::string name = name_of(precision);
  if (facts.framework == "transformers") return fmt::format("args = TrainingArguments(..., {}=True)\n", name);
  if (facts.framework == "lightning")
    return fmt::format("trainer = Trainer(..., precision=\"{}-mixed\")\n",
                       precision == Precision::fp16 ? "16" : name);
  if (facts.framework == "accelerate")
    return fmt::format("accelerator = Accelerator(mixed_precision=\"{}\")\n", name);
  const std::string& device = facts.platform.device.kind;
  std::string region = fmt::format(
      "with torch.autocast(\"{}\", dtype=torch.{}):{}\n    {}\n", device,
      precision == Precision::fp16 ? "float16" : "bfloat16", facts.autocast ? "  # in place of your own" : "",
      mode == Mode::train ? "loss = ...  # your forward pass and loss, but not backward"
                          : "output = ...  # your forward pass");
  if (mode == Mode::infer) return region;
  if (precision == Precision::bf16)
    return region +
           (facts.has_scaler ? "loss.backward()  # BF16 needs no GradScaler\noptimizer.step()\n" : "");
  return fmt::format(
      "scaler = torch.amp.GradScaler(\"{}\")  # once, before the loop\n{}scaler.scale(loss).backward()\n"
      "scaler.unscale_(optimizer)  # before any clipping\nscaler.step(optimizer)\nscaler.update()\n",
      device, region);
}

std::string precision_lines(const StepSettings& settings, const ScriptFacts& facts) {
  const Precision precision = settings.precision;
  if (precision == Precision::as_is || precision == facts.autocast) return "";
  if (autocast_type(precision) != DType::f32) return autocast_lines(precision, settings.mode, facts);
  std::string lines = facts.autocast ? "# Turn mixed precision off: no autocast, and no GradScaler.\n" : "";
  if (!facts.has_units_for(Precision::tf32)) return lines;
  if (const bool on = matmul_math(precision) == Math::tf32; on != facts.matmul_tf32)
    lines += fmt::format("torch.set_float32_matmul_precision(\"{}\")\n", on ? "high" : "highest");
  if (const bool on = cudnn_math(precision) == Math::tf32; on != facts.cudnn_tf32)
    lines += fmt::format("torch.backends.cudnn.allow_tf32 = {}\n", on ? "True" : "False");
  return lines;
}

std::string layout_lines(Layout layout, const ScriptFacts& facts) {
  const char* format = layout == Layout::contiguous ? "contiguous_format"
                       : facts.filter_rank == 5     ? "channels_last_3d"
                                                    : "channels_last";
  return fmt::format(
      "model = model.to(memory_format=torch.{0})\nx = x.to(memory_format=torch.{0})  # each batch\n", format);
}

std::string optimizer_lines(OptimizerImpl form, const ScriptFacts& facts) {
  const char* option = form == OptimizerImpl::fused     ? "fused=True"
                       : form == OptimizerImpl::foreach ? "foreach=True"
                                                        : "foreach=False";
  std::string lines;
  for (const std::string& name : facts.optimizers) {
    const bool is_trainers =
        facts.framework == "transformers" && name == "AdamW" && form == OptimizerImpl::fused;
    const std::string line =
        is_trainers ? "args = TrainingArguments(..., optim=\"adamw_torch_fused\")\n"
                    : fmt::format("optimizer = torch.optim.{}(..., {})\n", printable(name), option);
    if (!lines.ends_with(line)) lines += line;
  }
  return lines;
}

}  // namespace

std::string keep_fp32_code(const std::vector<std::string>& modules, const ScriptFacts& facts) {
  // A closure would tie a deep copy, such as an EMA, to the original's weights, and could not be pickled.
  std::string lines = R"python(from functools import partial
from torch.utils._pytree import tree_map
def in_fp32(forward, /, *args, **kwargs):
    wide = lambda x: x.float() if torch.is_tensor(x) and x.is_floating_point() else x
    with torch.autocast("cuda", enabled=False), torch.autocast("cpu", enabled=False):
        return forward(*tree_map(wide, args), **tree_map(wide, kwargs))
def keep_fp32(module):
    module.forward = partial(in_fp32, module.forward)
)python";
  for (const std::string& name : modules) {
    // With several models, or for a root, the name starts with the model's class.
    const std::string first = name.substr(0, name.find('.'));
    const bool has_title =
        std::ranges::count(facts.titles, first) > 0 && (facts.titles.size() > 1 || first == name);
    const std::string path = has_title ? name.substr(std::min(name.size(), first.size() + 1)) : name;
    lines += fmt::format("keep_fp32(model.get_submodule({})){}\n", python_string(path),
                         facts.titles.size() > 1 ? "  # where `model` is your " + printable(first) : "");
  }
  return lines;
}

std::optional<std::string> code_for(const Imposed& imposed, const ScriptFacts& facts) {
  const StepSettings& settings = imposed.spec.settings;
  const StepSettings& own = facts.own;
  std::string lines;
  if (settings.autotune != own.autotune)
    lines += fmt::format("torch.backends.cudnn.benchmark = {}\n",
                         settings.autotune == Switch::on ? "True" : "False");
  if (settings.layout != own.layout) lines += layout_lines(settings.layout, facts);
  if (!imposed.kept_modules.empty()) lines += keep_fp32_code(imposed.kept_modules, facts);
  if (settings.compile != own.compile)
    lines +=
        settings.compile == Switch::on ? "model = torch.compile(model)\n" : "# Take torch.compile out.\n";
  if (settings.optimizer_impl != own.optimizer_impl) lines += optimizer_lines(settings.optimizer_impl, facts);
  lines += precision_lines(settings, facts);
  return lines.empty() ? std::nullopt : std::optional(lines);
}

}  // namespace ampbench::pytorch
