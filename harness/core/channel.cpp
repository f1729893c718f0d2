#include "harness/core/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace ampbench {

bool Channel::send(std::string_view line) const {
  while (!line.empty()) {
    const ssize_t count = ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) line.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Channel::wait(int milliseconds) const {
  pollfd watched{socket_.get(), POLLIN, 0};
  return received_.find('\n') != std::string::npos || poll(&watched, 1, milliseconds) > 0;
}

std::optional<std::string> Channel::receive() {
  std::array<char, 16384> block{};
  while (received_.find('\n') == std::string::npos) {
    const ssize_t count = recv(socket_.get(), block.data(), block.size(), 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) received_.append(block.data(), static_cast<std::size_t>(count));
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

}  // namespace ampbench
