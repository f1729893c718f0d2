// Names as profilers write them, and as a timeline holds them.
#pragma once

#include <string>
#include <string_view>

namespace ampbench::timeline {

// "cudaStreamGetCaptureInfo" of "cudaStreamGetCaptureInfo_v2_v11030".
std::string_view without_versions(std::string_view call);

// Of emit_nvtx's "aten::mm, seq = 12, op_id = 34, sizes = [[2, 3], [3, 4]]". Before PyTorch 1.7 it
// wrote just "mm", which gets its namespace here.
struct OperationLabel {
  std::string name, shapes;
};
OperationLabel parse_operation_label(std::string_view label);

// Printable, and with each path cut to a source file's name or to nothing, since folders are named after
// users and hosts.
std::string presentable(std::string_view text);

}  // namespace ampbench::timeline
