// The one way in which we start another program.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/error.h"

namespace ampbench {

struct Launch {
  static constexpr int kNowhere = -1;  // As one of our descriptors: /dev/null.

  std::vector<std::string> command;
  std::map<std::string, std::string> variables;  // They add to our environment.
  std::map<int, int> descriptors;                // For one of the child's, which of ours it is.
  int signal_at_our_end = SIGKILL;
  bool own_session = false;  // The terminal's Ctrl-C then does not reach it.
};

// Its message is only the system's reason.
struct CannotStart : Error {
  using Error::Error;
};

class Child {
 public:
  explicit Child(const Launch& launch);  // Throws CannotStart.
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Kills it, if it has not ended.

  void send_signal(int number) const;
  // Both give its status as waitpid does.
  int wait();
  std::optional<int> wait_for(double seconds);

 private:
  pid_t process_ = 0;
  std::optional<int> status_;
};

// What a command prints. Empty if it cannot be started.
std::string output_of(std::vector<std::string> command);

}  // namespace ampbench
