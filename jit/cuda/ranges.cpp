// NVTX does nothing unless a profiler has attached itself.
#include <nvtx3/nvToolsExt.h>

#include "jit/cuda/gpus.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

nvtxDomainHandle_t domain() {
  static const nvtxDomainHandle_t made = nvtxDomainCreateA("Fuselage");
  return made;
}

}  // namespace

profiler_range::profiler_range(const char* name) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &range);
}

void profiler_range::close() { nvtxDomainRangePop(domain()); }

}  // namespace fuselage::detail::jit::cuda
