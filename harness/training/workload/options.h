// Typed, range-checked reading of one table of a workload file. Every error gives file, line and cause.
#pragma once

#include <map>
#include <optional>

#include "harness/core/error.h"
#include "harness/core/flag_values.h"
#include "harness/core/tensor.h"
#include "harness/training/workload/setting.h"

namespace ampbench {

// An InputError that already names its place.
struct FileError : InputError {
  using InputError::InputError;
};

// The entry whose name matches in any letter case, or null.
double* find_variable(Variables& variables, std::string_view name);

class Options {
 public:
  Options(const Setting& table, Variables variables);

  // Call it first, so that a misspelt key is reported as that, and not as a missing one.
  void allow(const std::string& blank_separated_keys) const;

  [[nodiscard]] bool has(std::string_view key) const { return table_->find(key) != nullptr; }
  [[nodiscard]] double real(std::string_view key, Bounds bounds, std::optional<double> fallback = {}) const;
  [[nodiscard]] Index integer(std::string_view key, Bounds bounds, std::optional<Index> fallback = {}) const;
  [[nodiscard]] Shape integers(std::string_view key, Bounds bounds) const;  // A list, or one number.
  // One number for all of an image's or a volume's axes, or a list with one for each.
  [[nodiscard]] Shape for_each_axis(std::string_view key, std::size_t axes, Bounds bounds,
                                    std::optional<Index> fallback = {}) const;
  [[nodiscard]] bool flag(std::string_view key, bool fallback) const;
  [[nodiscard]] std::string text(std::string_view key, std::optional<std::string> fallback = {}) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;  // A list, or one text.
  [[nodiscard]] Options table(std::string_view key) const;                   // Empty if absent.
  [[nodiscard]] std::vector<Options> tables(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> keys() const;

  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view key) const {
    const std::string name = text(key);
    try {
      return parse_name<Enum>(name);
    } catch (const InputError& error) {
      fail(key, error.what());
    }
  }

  [[nodiscard]] const Variables& variables() const { return variables_; }
  [[nodiscard]] Options with(Variables variables) const { return {*table_, std::move(variables)}; }

  // At the key's line, or the table's if it is absent.
  [[noreturn]] void fail(std::string_view key, const std::string& message) const;

 private:
  [[nodiscard]] const Setting& required(std::string_view key) const;
  [[nodiscard]] double number_of(const Setting& setting, Bounds bounds, bool whole) const;

  const Setting* table_;
  Variables variables_;
};

}  // namespace ampbench
