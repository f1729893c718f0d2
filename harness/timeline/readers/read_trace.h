// Reads a trace, whichever profiler wrote it and however it was packed.
#pragma once

#include <filesystem>
#include <functional>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

// A trace of PyTorch, ampbench, Nsight Systems or nvprof, plain or compressed, told apart by content. Throws
// InputError for any other file. Its texts are valid UTF-8 with no control characters.
Timeline read_trace(const std::filesystem::path& path);

// The same for one trace, or for each in a folder or an archive, several at a time: `visit` is called from
// other threads, with the file's name there. Returns the name and fault of each file that could not be read.
using TraceVisitor = std::function<void(const std::string& name, const Timeline&)>;
std::vector<std::string> read_traces(const std::filesystem::path& path, const TraceVisitor& visit);

}  // namespace ampbench::timeline
