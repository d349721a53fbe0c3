#include "jit/slots.hpp"

#include <cstring>

namespace fuselage::detail::jit {

void slot_pool::give_back::operator()(void* used) const {
  const std::scoped_lock held(to->lock_);
  to->free_.push_back(used);
}

slot_pool::slot slot_pool::take() {
  const std::scoped_lock held(lock_);
  if (free_.empty()) {
    constexpr std::size_t batch = 1024;
    auto* first = static_cast<std::byte*>(batches_.emplace_back(engine_.allocate_shared(batch * slot_bytes)).get());
    for (std::size_t i = 0; i < batch; ++i) free_.push_back(first + i * slot_bytes);
  }
  void* taken = free_.back();
  free_.pop_back();
  return {std::memset(taken, 0, slot_bytes), {this}};
}

}  // namespace fuselage::detail::jit
