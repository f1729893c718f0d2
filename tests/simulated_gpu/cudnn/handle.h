// What the doubles of cuDNN share. Any function that is not defined in this folder is the real cuDNN's.
// "Reference" in these files is NVIDIA's cuDNN API reference.
#pragma once

#include <cudnn.h>

#include <string>

#include "tests/simulated_gpu/doubles/kernel_names.h"
#include "tests/simulated_gpu/doubles/streams.h"

namespace ampbench::simulated {

inline cudnnStatus_t cudnn_call(const std::function<void()>& body) {
  return library_call(CUDNN_STATUS_EXECUTION_FAILED, body);
}

inline void require_param(bool holds, const char* rule) { require(holds, CUDNN_STATUS_BAD_PARAM, rule); }

// Hands a status of the real cuDNN's on to the caller.
inline void pass_on(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw Refusal<cudnnStatus_t>{status};
}

void require_handle(cudnnHandle_t handle);

// Device memory that a call may use as it likes.
struct Space {
  void* start = nullptr;
  std::size_t bytes = 0;
};
void require_space(const Space& space, std::size_t needed);

// Queues on the handle's stream, and leaves NaN in the workspace.
void enqueue_on(cudnnHandle_t handle, const char* kernel, const Space& workspace, const Work& work);

// For a mistake that shows only in device memory, once the work runs. It loses the device.
bool holds_on_device(bool holds, const char* rule);

// The card in the JSON that cuDNN plans from when it has no device.
std::string description_of(const Card& card);

}  // namespace ampbench::simulated
