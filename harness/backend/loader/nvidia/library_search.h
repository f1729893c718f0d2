// Finds NVIDIA's shared libraries on this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ampbench {

std::vector<std::filesystem::path> matching_paths(const std::string& glob_pattern);

// Where NVIDIA's libraries may be, in order: the override, what was fetched, our own Python environment, the
// toolkit, conda, wheels, the system.
class LibrarySearch {
 public:
  struct Found {
    std::vector<std::filesystem::path> paths;
    std::vector<std::string> missing;
    std::size_t place = 0;  // The first that has them all; past the last if none does.
  };

  LibrarySearch();

  // The override always wins. After it, a place with all of them wins, since mixed releases may not agree.
  [[nodiscard]] Found find_all(const std::vector<std::string>& names) const;
  // Prefers the place that `neighbour` came from.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& name,
                                                          const std::filesystem::path& neighbour = {}) const;
  [[nodiscard]] std::string places_text() const;

 private:
  struct Place {
    std::string name;
    std::vector<std::filesystem::path> folders;
    [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& library) const;
  };
  std::vector<Place> places_;
};

}  // namespace ampbench
