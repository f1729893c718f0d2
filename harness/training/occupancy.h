// Which addresses are taken at which times, for placing tensors without looking at each one already placed.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

namespace ampbench {

class Occupancy {
 public:
  explicit Occupancy(std::size_t times);

  // Takes the lowest address with that many bytes free from time `first` to `last`, and returns it. In a
  // very deep model, it may pass over a hole below the last tensor of that size.
  std::size_t take_lowest(std::size_t bytes, std::size_t first, std::size_t last);

 private:
  // From each range's start to its end. Ranges that touch are one, which is why few have to be passed over.
  using Ranges = std::map<std::size_t, std::size_t>;
  // Of a binary tree over time.
  struct Span {
    Ranges throughout, at_some_time;
  };

  std::map<std::size_t, std::size_t> last_by_size_;
  std::size_t leaves_;
  std::vector<Span> spans_;  // The children of the ith are at 2i and 2i + 1.
};

}  // namespace ampbench
