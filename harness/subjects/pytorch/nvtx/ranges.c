// The "ampbench" NVTX domain, for the agent to call through ctypes. It is C, since a user's Python may have
// loaded another C++ library than ours.
#include <nvtx3/nvToolsExt.h>
#include <stdint.h>

static nvtxDomainHandle_t domain(void) {
  static nvtxDomainHandle_t handle;
  if (!handle) handle = nvtxDomainCreateA("ampbench");
  return handle;
}

// Nsight Systems' capture ranges trigger only on registered names.
const void* ampbench_nvtx_register(const char* name) { return nvtxDomainRegisterStringA(domain(), name); }

void ampbench_nvtx_push(const void* name, uint32_t colour) {
  nvtxEventAttributes_t event = {0};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.colorType = NVTX_COLOR_ARGB;
  event.color = 0xff000000U | colour;
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = (nvtxStringHandle_t)name;
  nvtxDomainRangePushEx(domain(), &event);
}

void ampbench_nvtx_pop(void) { nvtxDomainRangePop(domain()); }
