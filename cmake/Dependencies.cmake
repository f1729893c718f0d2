# Looks for every library before it gives up, so that one message names all that are missing.
set(missing "")

# The first argument is Debian's name for the package.
macro(need_package package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${package})
  endif()
endmacro()

macro(need_files package prefix header)
  find_path(${prefix}_INCLUDE_DIR ${header})
  if(${ARGC} GREATER 3)
    find_library(${prefix}_LIBRARY ${ARGN})
  endif()
  if(NOT ${prefix}_INCLUDE_DIR OR "${${prefix}_LIBRARY}" MATCHES NOTFOUND)
    list(APPEND missing ${package})
  endif()
endmacro()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
need_package(libfmt-dev fmt 8)
need_package(libbenchmark-dev benchmark 1.6)
need_package(libcli11-dev CLI11 2)
need_package(nlohmann-json3-dev nlohmann_json 3.10)
need_package(libsqlite3-dev SQLite3)
need_package(zlib1g-dev ZLIB)
need_package(libarchive-dev LibArchive)
need_files(libtomlplusplus-dev TOMLPLUSPLUS toml++/toml.h)
need_files(rapidjson-dev RAPIDJSON rapidjson/reader.h)
need_files(libutf8proc-dev UTF8PROC utf8proc.h utf8proc)
# Not through oneDNN's CMake package, which on Debian demands OpenCL's development files.
need_files(libdnnl-dev ONEDNN oneapi/dnnl/dnnl.hpp dnnl)

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Building ampbench needs libraries that were not found. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing}\n"
                      "With no root, or on another Linux, activate the conda environment of environment.yml.")
endif()
