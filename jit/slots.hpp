// Small records that a kernel writes and the host then reads with no copy.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {

class slot_pool {
  struct give_back {
    slot_pool* to;
    void operator()(void* used) const;
  };

 public:
  static constexpr std::size_t slot_bytes = 64;

  /// Must be held until the kernels that were given it have finished.
  using slot = std::unique_ptr<void, give_back>;

  explicit slot_pool(backend& engine) : engine_(engine) {}

  /// It is filled with zeros.
  slot take();

 private:
  backend& engine_;
  std::mutex lock_;
  std::vector<std::shared_ptr<void>> batches_;
  std::vector<void*> free_;
};

}  // namespace fuselage::detail::jit
