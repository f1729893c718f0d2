// CUPTI's functions, looked up by name.
#pragma once

#include <cupti_activity.h>
#include <dlfcn.h>

namespace ampbench::cuda {

// The calls that we make. CUPTI is optional, so it is opened at run time.
class CuptiLibrary {
  void* library_ = open();

  static void* open();
  [[nodiscard]] void* symbol(const char* name) const;

 public:
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define AMPBENCH_CUPTI_CALL(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(#name))
  AMPBENCH_CUPTI_CALL(cuptiSubscribe);
  AMPBENCH_CUPTI_CALL(cuptiUnsubscribe);
  AMPBENCH_CUPTI_CALL(cuptiGetResultString);
  AMPBENCH_CUPTI_CALL(cuptiGetCallbackName);
  AMPBENCH_CUPTI_CALL(cuptiGetTimestamp);
  AMPBENCH_CUPTI_CALL(cuptiActivityRegisterCallbacks);
  AMPBENCH_CUPTI_CALL(cuptiActivityEnable);
  AMPBENCH_CUPTI_CALL(cuptiActivityDisable);
  AMPBENCH_CUPTI_CALL(cuptiActivityFlushAll);
  AMPBENCH_CUPTI_CALL(cuptiActivityGetNextRecord);
  AMPBENCH_CUPTI_CALL(cuptiActivityGetNumDroppedRecords);
#undef AMPBENCH_CUPTI_CALL

  // Throws Unsupported, as the constructor does: a run goes on without its timeline.
  void require(CUptiResult result, const char* action) const;
};

}  // namespace ampbench::cuda
