// A test's own calls of the CUDA driver, which may be NVIDIA's or the stand-in.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <fuselage/dlpack.hpp>
#include <stdexcept>
#include <thread>

#include "tests/suite/checks.hpp"

inline void* driver_function(const char* name, int version) {
  static const auto find =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"));
  void* function = nullptr;
  find(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  return function;
}

#define CU(name, version) reinterpret_cast<PFN_##name##_v##version>(driver_function(#name, version))

inline void must(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("the test's own call gave " + std::to_string(result));
}

inline CUdeviceptr address_of(const void* items) { return reinterpret_cast<CUdeviceptr>(items); }

/// What cudaSetDevice does.
inline void set_device(int ordinal) {
  CUcontext context = nullptr;
  must(CU(cuInit, 2000)(0));
  must(CU(cuDevicePrimaryCtxRetain, 7000)(&context, ordinal));
  must(CU(cuCtxSetCurrent, 4000)(context));
}

/// Delays the stream's later work, so that whatever fails to wait for it sees stale items.
inline void hold_up(CUstream on) {
  const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  must(CU(cuLaunchHostFunc, 10000)(on, pause, nullptr));
}

inline constexpr int filled = 0x01010101;

/// A producer that is slow to set the items to `filled`.
inline void fill_late(const int* items, int size, CUstream on) {
  hold_up(on);
  must(CU(cuMemsetD8Async, 3020)(address_of(items), 1, size * sizeof(int), on));
}

/// Stops a stream for as long as it lives, to show that a call does not wait for it. It gives up in the end.
class stream_block {
 public:
  explicit stream_block(CUstream on) : stream_(on) {
    const auto block = [](void* own) {
      for (int round = 0; round < 5000 && !static_cast<stream_block*>(own)->is_over_; ++round)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    must(CU(cuLaunchHostFunc, 10000)(on, block, this));
  }
  ~stream_block() {
    is_over_ = true;
    CU(cuStreamSynchronize, 2000)(stream_);
  }

  bool holds() const { return CU(cuStreamQuery, 2000)(stream_) == CUDA_ERROR_NOT_READY; }

 private:
  CUstream stream_;
  std::atomic<bool> is_over_ = false;
};

struct own_stream {
  explicit own_stream(CUstream_flags flags = CU_STREAM_NON_BLOCKING) { must(CU(cuStreamCreate, 2000)(&handle, flags)); }
  own_stream(const own_stream&) = delete;
  ~own_stream() { CU(cuStreamDestroy, 4000)(handle); }

  fl::stream on() const { return fl::stream(handle); }
  fl::stream slow() const { return hold_up(handle), on(); }

  CUstream handle = nullptr;
};

/// Zeros that are not Fuselage's.
struct device_memory {
  explicit device_memory(int size) {
    must(CU(cuMemAlloc, 3020)(reinterpret_cast<CUdeviceptr*>(&items), size * sizeof(int)));
    must(CU(cuMemsetD8Async, 3020)(address_of(items), 0, size * sizeof(int), nullptr));
    must(CU(cuStreamSynchronize, 2000)(nullptr));
  }
  device_memory(const device_memory&) = delete;
  ~device_memory() { CU(cuMemFree, 3020)(address_of(items)); }

  int* items = nullptr;
};

/// Its calls are among those that a capture in the global mode forbids.
struct plain_allocator : fl::allocator {
  void* allocate(std::size_t bytes, const fl::stream&) override {
    CUdeviceptr address = 0;
    must(CU(cuMemAlloc, 3020)(&address, bytes));
    return ++live, reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
  void deallocate(void* memory, std::size_t, const fl::stream&) noexcept override {
    live -= CU(cuMemFree, 3020)(address_of(memory)) == CUDA_SUCCESS ? 1 : 0;
  }

  int live = 0;
};

/// A tensor of ints, whose deleter lets go of `owner`.
inline DLManagedTensor* tensor_of(int* items, int size, std::shared_ptr<void> owner = {}, DLDeviceType in = kDLCUDA) {
  struct managed {
    DLManagedTensor tensor;
    std::int64_t size;
    std::shared_ptr<void> owner;
  };
  auto* made = new managed{{}, size, std::move(owner)};
  made->tensor = {{items, {in, 0}, 1, {kDLInt, 32, 1}, &made->size, nullptr, 0}, made, [](DLManagedTensor* self) {
                    delete static_cast<managed*>(self->manager_ctx);
                  }};
  return &made->tensor;
}

/// Captures `work` in the global mode, and throws if that has invalidated the capture.
class captured_graph {
 public:
  template <class Work>
  captured_graph(CUstream on, const Work& work) {
    CUgraph graph = nullptr;
    must(CU(cuStreamBeginCapture, 10010)(on, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK_NOTHROW(work());
    must(CU(cuStreamEndCapture, 10000)(on, &graph));
    must(CU(cuGraphGetNodes, 10000)(graph, nullptr, &nodes_));
    must(CU(cuGraphInstantiateWithFlags, 11040)(&ready_, graph, 0));
    must(CU(cuGraphDestroy, 10000)(graph));
  }
  captured_graph(const captured_graph&) = delete;
  ~captured_graph() { CU(cuGraphExecDestroy, 10000)(ready_); }

  std::size_t nodes() const { return nodes_; }

  void replay(const fl::stream& on) const {
    must(CU(cuGraphLaunch, 10000)(ready_, on.handle()));
    fl::wait(on);
  }

 private:
  CUgraphExec ready_ = nullptr;
  std::size_t nodes_ = 0;
};

/// cudaDeviceReset, or the call of the driver that it stands for.
void reset_gpu();
