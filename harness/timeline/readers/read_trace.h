// Reads a trace, whichever profiler wrote it and however it was packed.
#pragma once

#include <filesystem>
#include <functional>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

// Traces of PyTorch, ampbench, Nsight Systems or nvprof, plain or compressed, told apart by content: the one
// in a file or in "-", which is standard input, or each in a folder or an archive. `visit` is called from
// several threads, with the file's name there. Their texts are valid UTF-8 with no control characters.
// Returns the name and fault of each file that was left out, and throws InputError if that is all of them.
using TraceVisitor = std::function<void(const std::string& name, Timeline)>;
std::vector<std::string> read_traces(const std::filesystem::path& path, const TraceVisitor& visit);

// The same where one will do. Of several, it takes the last by name, which is the latest cycle, and says so
// in its warnings.
Timeline read_trace(const std::filesystem::path& path);

}  // namespace ampbench::timeline
