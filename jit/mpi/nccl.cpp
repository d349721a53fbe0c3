#include "jit/mpi/nccl.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <nccl.h>

#include <fuselage/error.hpp>
#include <optional>

#include "jit/devices.hpp"

namespace fuselage::detail::jit {
namespace {

#define FUSELAGE_NCCL_FUNCTIONS(X) \
  X(ncclGetUniqueId)               \
  X(ncclCommInitRank)              \
  X(ncclCommDestroy)               \
  X(ncclGroupStart)                \
  X(ncclGroupEnd)                  \
  X(ncclSend)                      \
  X(ncclRecv)                      \
  X(ncclGetErrorString)

struct nccl_api {
#define FUSELAGE_DECLARE(name) decltype(&(name)) name##_ = nullptr;
  FUSELAGE_NCCL_FUNCTIONS(FUSELAGE_DECLARE)
#undef FUSELAGE_DECLARE
};

/// It takes the release that the program has loaded, such as PyTorch's, or else the first on the library path.
std::optional<nccl_api> open_nccl() {
  void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) library = dlopen(FUSELAGE_NCCL_FOLDER "/libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {};
  nccl_api api;
#define FUSELAGE_FIND(name)                                                 \
  api.name##_ = reinterpret_cast<decltype(&(name))>(dlsym(library, #name)); \
  if (api.name##_ == nullptr) return {};
  FUSELAGE_NCCL_FUNCTIONS(FUSELAGE_FIND)
#undef FUSELAGE_FIND
  return api;
}

const std::optional<nccl_api>& nccl() {
  static const std::optional<nccl_api> api = open_nccl();
  return api;
}

void check_nccl(ncclResult_t result) {
  if (result == ncclSuccess) return;
  throw error(fmt::format("NCCL failed: {}. Set NCCL_DEBUG=WARN to see why.", nccl()->ncclGetErrorString_(result)));
}

class connected_channel final : public nccl_channel {
 public:
  connected_channel(MPI_Comm all, device gpu) : engine_(*state_of(gpu).engine) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    ncclUniqueId id{};
    if (rank == 0) check_nccl(api_.ncclGetUniqueId_(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, all);
    engine_.with_stream([&](CUstream_st*) { check_nccl(api_.ncclCommInitRank_(&ranks_, size, id, rank)); });
  }

  connected_channel(const connected_channel&) = delete;
  connected_channel& operator=(const connected_channel&) = delete;
  ~connected_channel() override { api_.ncclCommDestroy_(ranks_); }

  void exchange(std::span<const ranks::message> sent, std::span<const ranks::message> received) override {
    engine_.with_stream([&](CUstream_st* on) {
      check_nccl(api_.ncclGroupStart_());
      for (int peer = 0; peer < std::ssize(sent); ++peer) {
        const auto& [from, bytes_sent] = sent[peer];
        const auto& [to, bytes_received] = received[peer];
        if (bytes_sent > 0) check_nccl(api_.ncclSend_(from, bytes_sent, ncclUint8, peer, ranks_, on));
        if (bytes_received > 0) check_nccl(api_.ncclRecv_(to, bytes_received, ncclUint8, peer, ranks_, on));
      }
      check_nccl(api_.ncclGroupEnd_());
    });
  }

 private:
  const nccl_api& api_ = *nccl();
  backend& engine_;
  ncclComm_t ranks_ = nullptr;
};

}  // namespace

bool can_load_nccl() { return nccl().has_value(); }

std::unique_ptr<nccl_channel> connect_nccl(MPI_Comm all, device gpu) {
  return std::make_unique<connected_channel>(all, gpu);
}

}  // namespace fuselage::detail::jit
