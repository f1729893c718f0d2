#include "harness/accuracy/tensor_names.h"

#include <algorithm>

#include "harness/core/text.h"
#include "harness/training/workload/expression.h"

namespace ampbench::accuracy {
namespace {

using Captures = std::map<std::string, std::string>;

// A {name} takes all up to the next fixed character, within one dotted part.
std::optional<Captures> match_layer(std::string_view pattern, std::string_view layer) {
  Captures captures;
  while (!pattern.empty() && !layer.empty()) {
    std::size_t taken = 1;
    std::size_t used = 1;
    if (pattern[0] == '{') {
      used = pattern.find('}') + 1;
      const std::string stops{'.', used < pattern.size() ? pattern[used] : '.'};
      taken = std::min(layer.size(), layer.find_first_of(stops, 1));
      captures[std::string(pattern.substr(1, used - 2))] = layer.substr(0, taken);
    } else if (pattern[0] != layer[0]) {
      return std::nullopt;
    }
    pattern.remove_prefix(used);
    layer.remove_prefix(taken);
  }
  return pattern.empty() && layer.empty() ? std::optional(captures) : std::nullopt;
}

std::string fill_in(std::string text, const Captures& captures) {
  const auto number_of = [&](const std::string& name) {
    const auto number = captures.contains(name) ? parse_number(captures.at(name)) : std::nullopt;
    if (!number) throw InputError("`ours` has no {{{}}} that stands for a number", name);
    return *number;
  };
  for (std::size_t open = text.find('{'); open != std::string::npos; open = text.find('{', open)) {
    const std::string inside = text.substr(open + 1, text.find('}', open) - open - 1);
    const std::string value = captures.contains(inside)
                                  ? captures.at(inside)
                                  : fmt::format("{}", evaluate_expression(inside, number_of));
    text.replace(open, inside.size() + 2, value);
    open += value.size();
  }
  return text;
}

bool braces_pair_up(std::string text) {
  std::erase_if(text, [](char letter) { return letter != '{' && letter != '}'; });
  while (text.ends_with("{}")) text.resize(text.size() - 2);
  return text.empty();
}

std::optional<TheirLayer> apply_rule(const Options& rule, const std::string& ours) {
  const auto captures = match_layer(rule.text("ours"), ours);
  if (!captures) return std::nullopt;
  TheirLayer theirs{rule.texts("theirs"), rule.flag("transposed", /*fallback=*/false)};
  try {
    for (std::string& name : theirs.names) name = fill_in(name, *captures);
  } catch (const InputError& error) {
    rule.fail("theirs", error.what());
  }
  return theirs;
}

}  // namespace

TensorNames::TensorNames(const Options& root) {
  if (root.has("tensors")) rules_ = root.tables("tensors");
  for (const Options& rule : rules_) {
    rule.allow("ours theirs transposed");
    for (const char* key : {"ours", "theirs"}) {
      if (!std::ranges::all_of(rule.texts(key), braces_pair_up))
        rule.fail(key, "its braces do not pair up; write them as in \"layer.{n}.norm\"");
    }
  }
}

TheirLayer TensorNames::of(const std::string& layer) const {
  for (const Options& rule : rules_) {
    if (const auto theirs = apply_rule(rule, layer)) return *theirs;
  }
  return {{layer}};
}

std::optional<TheirLayer> TensorNames::of_parameter(const std::string& parameter) const {
  for (const Options& rule : rules_) {
    if (!rule.text("ours").ends_with(parameter.substr(parameter.rfind('.')))) continue;
    if (auto theirs = apply_rule(rule, parameter)) return theirs;
  }
  return std::nullopt;
}

}  // namespace ampbench::accuracy
