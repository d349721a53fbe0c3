// Copies between the host and a device beside the calling thread's work. Each copy has a thread of its own, as CUDA
// holds up the caller of one from pageable memory.
#pragma once

#include <fuselage/detail/storage.hpp>
#include <future>
#include <memory>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {

class copier {
 public:
  explicit copier(backend& engine) : engine_(engine), stream_(engine.make_stream()) {}

  /// It comes after the calling thread's work so far. The future holds both sides, and must not outlive this object.
  std::future<void> start(const layout& element, const view& from, const view& to) {
    engine_.wait();
    return std::async(std::launch::async, [this, &element, from, to] {
      const stream_scope own(stream_.get());
      copy_memory(element, from, to);
      engine_.mark()->wait();
    });
  }

 private:
  backend& engine_;
  std::shared_ptr<CUstream_st> stream_;
};

}  // namespace fuselage::detail::jit
