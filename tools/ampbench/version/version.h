// How this program was built. version.cpp.in has the definitions.
#pragma once

#include <string>

namespace ampbench {

// Abbreviated, with "-modified" if tracked files had changes; "unknown" for sources that git never handled.
std::string source_commit();

// The release and the commit, then a line for the compiler and each library.
std::string version_text();

}  // namespace ampbench
