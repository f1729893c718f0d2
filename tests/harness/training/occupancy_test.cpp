#include "harness/training/occupancy.h"

#include <algorithm>

#include "tests/harness/property.h"

namespace ampbench {
namespace {

TEST(Occupancy, GivesWhatASearchOfEveryAddressGives) {
  expect_property([] {
    const std::size_t times = any_between(1, 20);
    Occupancy occupancy(times);
    std::vector used(times, std::vector<char>(400));
    for (int tensor = 0; tensor < 40; ++tensor) {
      const int bytes = any_between(1, 5);
      const int first = any_between(0, static_cast<int>(times) - 1);
      const int last = any_between(first, static_cast<int>(times) - 1);
      const auto is_free = [&](int address) {
        return std::all_of(used.begin() + first, used.begin() + last + 1, [&](const std::vector<char>& row) {
          return std::count(row.begin() + address, row.begin() + address + bytes, 1) == 0;
        });
      };
      int lowest = 0;
      while (!is_free(lowest)) ++lowest;
      RC_ASSERT(occupancy.take_lowest(bytes, first, last) == static_cast<std::size_t>(lowest));
      for (int time = first; time <= last; ++time) std::fill_n(used[time].begin() + lowest, bytes, 1);
    }
  });
}

}  // namespace
}  // namespace ampbench
