#include "harness/training/occupancy.h"

#include <algorithm>
#include <bit>

namespace ampbench {
namespace {

using AddressRanges = std::map<std::size_t, std::size_t>;

void add_range(AddressRanges& ranges, std::size_t start, std::size_t end) {
  auto next = ranges.upper_bound(start);
  const bool joins_the_last = next != ranges.begin() && std::prev(next)->second >= start;
  std::size_t& merged_end =
      (joins_the_last ? std::prev(next) : ranges.emplace_hint(next, start, end))->second;
  merged_end = std::max(merged_end, end);
  for (; next != ranges.end() && next->first <= merged_end; next = ranges.erase(next))
    merged_end = std::max(merged_end, next->second);
}

std::size_t first_gap(const AddressRanges& ranges, std::size_t from, std::size_t bytes) {
  auto next = ranges.upper_bound(from);
  if (next != ranges.begin()) from = std::max(from, std::prev(next)->second);
  for (; next != ranges.end() && next->first < from + bytes; ++next) from = next->second;
  return from;
}

// A model of hundreds of blocks leaves a few small holes in each, and passing them all for each tensor would
// take the square of its depth. So a long search goes on from `shortcut`.
std::size_t first_gap_in_all(const std::vector<const AddressRanges*>& taken, std::size_t bytes,
                             std::size_t shortcut) {
  constexpr int kLongSearch = 64;
  std::size_t address = 0;
  for (int hops = 0;; ++hops) {
    if (hops == kLongSearch) address = std::max(address, shortcut);
    const std::size_t before = address;
    for (const AddressRanges* ranges : taken) address = first_gap(*ranges, address, bytes);
    if (address == before) return address;
  }
}

}  // namespace

Occupancy::Occupancy(std::size_t times) : leaves_(std::bit_ceil(times)), spans_(2 * leaves_) {}

std::size_t Occupancy::take_lowest(std::size_t bytes, std::size_t first, std::size_t last) {
  if (bytes == 0) return 0;
  // The spans that make up the lifetime, and those that hold one of its ends.
  std::vector<Span*> inside;
  std::vector<Span*> at_ends;
  for (std::size_t left = leaves_ + first, right = leaves_ + last + 1; left < right; left /= 2, right /= 2) {
    if (left % 2 == 1) inside.push_back(&spans_[left++]);
    if (right % 2 == 1) inside.push_back(&spans_[--right]);
  }
  for (std::size_t left = leaves_ + first, right = leaves_ + last; left > 0; left /= 2, right /= 2) {
    at_ends.push_back(&spans_[left]);
    if (right != left) at_ends.push_back(&spans_[right]);
  }

  std::vector<const Ranges*> taken;
  for (const Span* span : inside) taken.push_back(&span->at_some_time);
  for (const Span* span : at_ends) taken.push_back(&span->throughout);
  std::erase_if(taken, [](const Ranges* ranges) { return ranges->empty(); });
  std::size_t& last_of_its_size = last_by_size_[bytes];
  const std::size_t address = last_of_its_size = first_gap_in_all(taken, bytes, last_of_its_size);

  for (Span* span : inside) {
    add_range(span->throughout, address, address + bytes);
    add_range(span->at_some_time, address, address + bytes);
  }
  for (Span* span : at_ends) add_range(span->at_some_time, address, address + bytes);
  return address;
}

}  // namespace ampbench
