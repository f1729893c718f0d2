// Shares for threads or blocks, so that one loop or one launch covers a whole list of tensors.
#pragma once

#include <vector>

#include "harness/backend/ops/operands.h"

namespace ampbench {

// Cuts up to four parallel lists of FP32 tensors into runs of at most `elements`. Empty lists get nulls.
inline std::vector<Chunk> cut_into_chunks(const std::vector<Tensors>& lists, Index elements) {
  std::vector<Chunk> chunks;
  for (std::size_t tensor = 0; tensor < lists[0].size(); ++tensor) {
    const Index total = lists[0][tensor].elements();
    for (Index first = 0; first < total; first += elements) {
      Chunk chunk{{}, static_cast<unsigned>(std::min(elements, total - first))};
      for (std::size_t list = 0; list < lists.size(); ++list) {
        if (!lists[list].empty()) chunk.lists[list] = lists[list][tensor].data<float>() + first;
      }
      chunks.push_back(chunk);
    }
  }
  return chunks;
}

}  // namespace ampbench
