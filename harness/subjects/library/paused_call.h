// A function that can stop halfway and be finished later, so that several cases keep their local variables
// alive while they are timed in turn. It runs on a thread of its own, and never at the same time as its
// caller.
#pragma once

#include <exception>
#include <functional>
#include <future>
#include <thread>

namespace ampbench::library {

class PausedCall {
 public:
  PausedCall() = default;
  PausedCall(const PausedCall&) = delete;
  PausedCall& operator=(const PausedCall&) = delete;
  ~PausedCall();  // Unwinds a function that is still paused.

  // Each returns when the function pauses or ends, and throws what it threw.
  void start(std::function<void()> function);
  void finish();

  void pause();  // For the function itself, once.

 private:
  struct Unwinding {};
  void rethrow();

  std::promise<void> stopped_, resumed_;  // The first at the pause, or at the end if there is none.
  bool paused_ = false, abandoned_ = false;
  std::exception_ptr thrown_;
  std::thread thread_;
};

}  // namespace ampbench::library
