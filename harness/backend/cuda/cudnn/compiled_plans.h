// Plans whose kernels cuDNN compiles at run time, for up to a second each. A process compiles each once, and
// every case that uses it reports that time, so that no figure depends on which case came first.
#pragma once

#include <map>
#include <string>

#include "harness/backend/backend.h"
#include "harness/core/stopwatch.h"

namespace ampbench::cuda {

template <class Built>
class CompiledPlans {
 public:
  template <class Build>
  const Built& get(const std::string& key, Compilation& cost, const Build& build) {
    auto found = plans_.find(key);
    if (found == plans_.end()) {
      const Stopwatch compiling;
      Built built = build();
      found = plans_.emplace(key, Entry{std::move(built), compiling.milliseconds()}).first;
      cost.waited_ms += found->second.ms;
    }
    cost.ms += found->second.ms;
    return found->second.built;
  }

 private:
  struct Entry {
    Built built;
    double ms;
  };
  std::map<std::string, Entry> plans_;
};

}  // namespace ampbench::cuda
