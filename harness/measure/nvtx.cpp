#include "harness/measure/nvtx.h"

#include <array>
#include <cstdint>

#ifdef AMPBENCH_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace ampbench::nvtx {
namespace {

int open_ranges = 0;

constexpr std::array kStageNames{"warm-up", "measure", "profile", "step"};

#ifdef AMPBENCH_HAS_NVTX

// Nsight Systems' capture ranges trigger only on registered names.
struct Domain {
  nvtxDomainHandle_t handle = nvtxDomainCreateA("ampbench");
  std::vector<nvtxStringHandle_t> names;  // The phases', then the stages'.

  Domain() {
    for (std::size_t i = 0; i < kPhaseCount; ++i) {
      names.push_back(nvtxDomainRegisterStringA(handle, name_of(static_cast<Phase>(i)).c_str()));
    }
    for (const char* name : kStageNames) names.push_back(nvtxDomainRegisterStringA(handle, name));
  }
};

const Domain& domain() {
  static const Domain instance;
  return instance;
}

void open_range(std::uint32_t colour, const char* text, std::size_t registered) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.colorType = NVTX_COLOR_ARGB;
  event.color = 0xff000000U | colour;
  event.messageType = text != nullptr ? NVTX_MESSAGE_TYPE_ASCII : NVTX_MESSAGE_TYPE_REGISTERED;
  if (text != nullptr) {
    event.message.ascii = text;
  } else {
    event.message.registered = domain().names[registered];
  }
  nvtxDomainRangePushEx(domain().handle, &event);
  ++open_ranges;
}

void close_range() { nvtxDomainRangePop(domain().handle); }

#else

void open_range(std::uint32_t /*colour*/, const char* /*text*/, std::size_t /*registered*/) { ++open_ranges; }
void close_range() {}

#endif

}  // namespace

void push(Phase phase) {
  open_range(kPhaseColours.at(static_cast<std::size_t>(phase)), nullptr, static_cast<std::size_t>(phase));
}
void push(Stage stage) { open_range(kGrey, nullptr, kPhaseCount + static_cast<std::size_t>(stage)); }
void push(const std::string& name) { open_range(kGrey, name.c_str(), 0); }

void pop() {
  close_range();
  --open_ranges;
}

int Range::depth() { return open_ranges; }

}  // namespace ampbench::nvtx
