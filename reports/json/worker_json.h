// The messages between `run` and its workers.
#pragma once

#include "harness/subjects/engine/job.h"

namespace ampbench {

// What a worker tells its parent; one of these is set.
struct WorkerMessage {
  std::optional<std::vector<std::string>> devices;
  std::optional<Platform> platform;
  std::optional<std::size_t> working_on;
  std::optional<std::string> progress, error;
  std::optional<CaseResult> result;  // Of the case that it was last working on.
};

// One line each.
std::string to_json_line(const Job& job);
std::string to_json_line(const WorkerMessage& message);
void from_json_line(std::string_view line, Job& job);
void from_json_line(std::string_view line, WorkerMessage& message);

}  // namespace ampbench
