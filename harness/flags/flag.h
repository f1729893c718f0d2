// A command and its flags as data, so that only parser.cpp needs the parsing library.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace ampbench {

struct Flag {
  std::string name;  // With no leading dashes, it is positional.
  std::string value_name, help;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
};

struct Command {
  std::string name, help;
  std::vector<Flag> flags;
  std::function<int()> run;                    // Owns what the flags point at.
  std::vector<std::string>* script = nullptr;  // Where the words after `--` go, if they are a command.
};

}  // namespace ampbench
