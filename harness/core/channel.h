// How our processes talk to each other.
#pragma once

#include <optional>
#include <string>

#include "harness/core/files.h"

namespace ampbench {

// Lines of text over a socket, between the program and a worker or an agent.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  // False if the other side has gone, which its reader then finds out for itself.
  bool send(std::string_view line) const;
  // Whether receive() would return at once. A signal ends the wait early.
  [[nodiscard]] bool wait(int milliseconds) const;
  // Empty once the other side has gone.
  std::optional<std::string> receive();

 private:
  FileDescriptor socket_;
  std::string received_;
};

}  // namespace ampbench
