// Each error's message gives the cause and, where the user can act, the fix.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace ampbench {

// what() would end at a NUL that a message quotes from a file.
inline std::string with_nuls_spelt(std::string message) {
  for (std::size_t at = message.find('\0'); at != std::string::npos; at = message.find('\0', at))
    message.replace(at, 1, "\\x00");
  return message;
}

// Exported, since a backend module throws what the program catches.
struct [[gnu::visibility("default")]] Error : std::runtime_error{
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args) :
      std::runtime_error(with_nuls_spelt(fmt::format(format, std::forward<Args>(args)...))){}
};

// Bad usage or a bad file: exit 2.
struct [[gnu::visibility("default")]] InputError : Error {
  using Error::Error;
};

// The device or its libraries cannot do this. It is a result, not a failure.
struct [[gnu::visibility("default")]] Unsupported : Error {
  using Error::Error;
};

struct [[gnu::visibility("default")]] OutOfMemory : Error {
  using Error::Error;
};

// The device is unusable for the rest of this process.
struct [[gnu::visibility("default")]] DeviceLost : Error {
  using Error::Error;
};

// The user pressed Ctrl-C. Not an Error, so that nothing records it as a failed case.
struct Interrupted {};

}  // namespace ampbench
