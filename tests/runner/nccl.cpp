// A stand-in for libnccl.so.2, on the stand-in driver and MPI_COMM_WORLD. It ends the job at any call that NCCL's
// header forbids, or that would hang: a send outside a group, or one with no receive of the same size.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <mpi.h>
#include <nccl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

struct ncclComm {
  MPI_Comm ranks;
  int size;
  CUdevice gpu;
};

namespace {

struct transfer {
  void* memory = nullptr;
  int bytes = 0;
};

struct group {
  int depth = 0;
  ncclComm_t on = nullptr;
  cudaStream_t stream = nullptr;
  std::vector<transfer> sends = {};  ///< By peer, as are the receives.
  std::vector<transfer> receives = {};
};

group open_group;
ncclComm_t connected = nullptr;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "NCCL's stand-in requires %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

template <class Function>
Function driver_function(const char* name) {
  void* found = nullptr;
  cuGetProcAddress(name, &found, CUDA_VERSION, 0, nullptr);
  return reinterpret_cast<Function>(found);
}

CUdevice current_gpu() {
  CUdevice gpu = -1;
  require(driver_function<PFN_cuCtxGetDevice_v2000>("cuCtxGetDevice")(&gpu) == CUDA_SUCCESS, "a current context");
  return gpu;
}

bool is_on_gpu(const void* address, CUdevice gpu) {
  std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  int owner = -1;
  std::array<void*, 2> answers{&type, &owner};
  driver_function<PFN_cuPointerGetAttributes_v7000>("cuPointerGetAttributes")(2, wanted.data(), answers.data(),
                                                                              reinterpret_cast<CUdeviceptr>(address));
  return type == CU_MEMORYTYPE_DEVICE && owner == gpu;
}

ncclResult_t post(std::vector<transfer>& list, const void* memory, std::size_t count, ncclDataType_t type, int peer,
                  ncclComm_t on, cudaStream_t stream) {
  require(open_group.depth > 0, "sends and receives in a group");
  require(on == connected && peer >= 0 && peer < on->size, "a communicator, and a peer in it");
  require(type == ncclUint8 && count > 0, "some bytes");
  require(is_on_gpu(memory, on->gpu) && is_on_gpu(static_cast<const char*>(memory) + count - 1, on->gpu),
          "memory of the communicator's GPU");
  require(list[peer].bytes == 0, "one message each way for each peer");
  require(std::exchange(open_group.on, on) == nullptr || open_group.stream == stream, "one stream in a group");
  open_group.stream = stream;
  list[peer] = {const_cast<void*>(memory), static_cast<int>(count)};
  return ncclSuccess;
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::snprintf(id->internal, sizeof id->internal, "from process %d", getpid());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* made, int size, ncclUniqueId id, int rank) {
  *made = connected = new ncclComm{MPI_COMM_NULL, 0, current_gpu()};
  MPI_Comm_dup(MPI_COMM_WORLD, &connected->ranks);
  MPI_Comm_size(connected->ranks, &connected->size);
  int own = 0;
  MPI_Comm_rank(connected->ranks, &own);
  require(size == connected->size && rank == own, "each rank's own number");

  ncclUniqueId of_first = id;
  MPI_Bcast(&of_first, sizeof of_first, MPI_BYTE, 0, connected->ranks);
  require(id.internal[0] != '\0' && std::strcmp(id.internal, of_first.internal) == 0, "one id from ncclGetUniqueId");
  std::vector<CUdevice> gpus(size);
  MPI_Allgather(&connected->gpu, 1, MPI_INT, gpus.data(), 1, MPI_INT, connected->ranks);
  for (int k = 0; k < size; ++k) require(k == rank || gpus[k] != gpus[rank], "a GPU for each rank");
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t old) {
  if (old == connected) connected = nullptr;
  delete old;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  require(open_group.depth == 0 && connected != nullptr, "one group at a time, on a communicator");
  open_group = {.depth = 1};
  open_group.sends.resize(connected->size);
  open_group.receives.resize(connected->size);
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* from, std::size_t count, ncclDataType_t type, int peer, ncclComm_t on,
                      cudaStream_t stream) {
  return post(open_group.sends, from, count, type, peer, on, stream);
}

ncclResult_t ncclRecv(void* to, std::size_t count, ncclDataType_t type, int peer, ncclComm_t on, cudaStream_t stream) {
  return post(open_group.receives, to, count, type, peer, on, stream);
}

ncclResult_t ncclGroupEnd() {
  const group ended = std::exchange(open_group, {});
  require(ended.depth == 1, "a group to end");
  driver_function<PFN_cuStreamSynchronize_v2000>("cuStreamSynchronize")(ended.stream);
  std::vector<int> sent;
  sent.reserve(connected->size);
  for (const transfer& each : ended.sends) sent.push_back(each.bytes);
  std::vector<int> coming(connected->size);
  MPI_Alltoall(sent.data(), 1, MPI_INT, coming.data(), 1, MPI_INT, connected->ranks);

  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < connected->size; ++peer) {
    const transfer& in = ended.receives[peer];
    const transfer& out = ended.sends[peer];
    require(in.bytes == coming[peer], "a receive of the same size for each send");
    MPI_Irecv(in.memory, in.bytes, MPI_BYTE, peer, 0, connected->ranks, &requests.emplace_back());
    MPI_Isend(out.memory, out.bytes, MPI_BYTE, peer, 0, connected->ranks, &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t) { return "the stand-in gives no errors"; }
