#include "harness/backend/loader/nvidia/library_search.h"

#include <glob.h>

#include <algorithm>

#include "harness/core/child.h"
#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

using Folders = std::vector<std::filesystem::path>;

Folders listed_in(const char* variable) {
  const std::vector<std::string> folders = split(environment(variable), ':');
  return {folders.begin(), folders.end()};
}

Folders library_folders(const Folders& prefixes) {
  Folders folders;
  for (const auto& prefix : prefixes) {
    for (const char* part : {"lib64", "lib", "extras/CUPTI/lib64"}) folders.push_back(prefix / part);
  }
  return folders;
}

// CUDA_HOME replaces the usual places, so that a user can choose a toolkit or hide them all.
Folders toolkit_folders() {
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!listed_in(variable).empty()) return library_folders(listed_in(variable));
  }
  Folders prefixes;
  std::error_code ignored;
  for (const auto& folder : listed_in("PATH")) {
    const auto compiler = std::filesystem::canonical(folder / "nvcc", ignored);
    if (!compiler.empty()) prefixes.push_back(compiler.parent_path().parent_path());
  }
  for (const char* pattern : {"/usr/local/cuda*", "/opt/cuda*"}) {
    for (const auto& prefix : matching_paths(pattern)) prefixes.push_back(prefix);
  }
  return library_folders(prefixes);
}

// NVIDIA's wheels, and older PyTorch wheels, which carry the libraries themselves.
void add_wheel_folders(const std::filesystem::path& site, Folders& folders) {
  std::error_code ignored;
  for (const auto& package : std::filesystem::directory_iterator(site / "nvidia", ignored))
    folders.push_back(package.path() / "lib");
  folders.push_back(site / "torch/lib");
}

// Only Python knows its search path. The first entry is the current folder, and is left out.
Folders folders_of_python(const std::string& python) {
  Folders folders;
  for (const std::string& site :
       split(output_of({python, "-c", "import sys; print(*sys.path[1:], sep=chr(10))"}), '\n'))
    add_wheel_folders(site, folders);
  return folders;
}

// Where pip put us, whether or not that environment is activated. The package's launcher names its Python.
Folders own_environment_folders() {
  Folders folders;
  if (std::error_code ignored; std::filesystem::exists(install_root() / "__init__.py", ignored))
    add_wheel_folders(install_root().parent_path(), folders);
  const std::filesystem::path python = environment("AMPBENCH_PYTHON");
  if (python.empty()) return folders;
  std::ranges::copy(folders_of_python(python), std::back_inserter(folders));
  const std::filesystem::path prefix = python.parent_path().parent_path();
  if (std::error_code ignored; std::filesystem::exists(prefix / "conda-meta", ignored))
    folders.push_back(prefix / "lib");
  return folders;
}

// What tools/quickstart fetched into the build, from conda-forge or as a wheel.
Folders fetched_folders() {
  const std::filesystem::path cuda = install_root() / "cuda";
  return {cuda / "lib", cuda / "nvidia/cudnn/lib"};
}

Folders system_folders() {
  Folders folders = listed_in("LD_LIBRARY_PATH");
  for (const auto& folder : matching_paths("/usr/lib/*-linux-gnu")) folders.push_back(folder);
  folders.insert(folders.end(), {"/usr/lib64", "/usr/lib", "/usr/local/lib"});
  return folders;
}

}  // namespace

std::vector<std::filesystem::path> matching_paths(const std::string& glob_pattern) {
  glob_t matches{};
  glob(glob_pattern.c_str(), 0, nullptr, &matches);
  std::vector<std::filesystem::path> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return paths;
}

LibrarySearch::LibrarySearch()
    : places_{{"AMPBENCH_CUDA_LIBRARY_PATH", listed_in("AMPBENCH_CUDA_LIBRARY_PATH")},
              {"the cuda folder beside bin", fetched_folders()},
              {"the Python environment that ampbench is installed in", own_environment_folders()},
              {"the CUDA toolkit", toolkit_folders()},
              {"the conda environment", library_folders(listed_in("CONDA_PREFIX"))},
              {"Python's site-packages/nvidia", folders_of_python("python3")},
              {"the system's library folders", system_folders()}} {}

std::optional<std::filesystem::path> LibrarySearch::Place::find(const std::string& library) const {
  std::error_code ignored;
  for (const auto& folder : folders) {
    if (std::filesystem::exists(folder / library, ignored))
      return std::filesystem::absolute(folder / library);
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> LibrarySearch::find(const std::string& name,
                                                         const std::filesystem::path& neighbour) const {
  if (auto path = places_.front().find(name)) return path;
  for (const Place& place : places_) {
    const bool beside = !neighbour.empty() && place.find(neighbour.filename()) == neighbour;
    if (beside && place.find(name)) return place.find(name);
  }
  for (const Place& place : places_) {
    if (auto path = place.find(name)) return path;
  }
  return std::nullopt;
}

LibrarySearch::Found LibrarySearch::find_all(const std::vector<std::string>& names) const {
  const auto complete = std::ranges::find_if(places_, [&](const Place& place) {
    return std::ranges::all_of(names, [&](const std::string& name) { return place.find(name).has_value(); });
  });
  Found found{.place = static_cast<std::size_t>(complete - places_.begin())};
  for (const std::string& name : names) {
    if (const auto path = find(name, complete != places_.end() ? *complete->find(name) : "")) {
      found.paths.push_back(*path);
    } else {
      found.missing.push_back(name);
    }
  }
  return found;
}

std::string LibrarySearch::places_text() const {
  std::vector<std::string> names;
  for (const Place& place : places_) names.push_back(place.name);
  return join(names, ", ");
}

}  // namespace ampbench
