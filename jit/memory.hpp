// Memory for items, as the runtime itself takes it.
#pragma once

#include <cstdint>
#include <fuselage/detail/graph.hpp>
#include <memory>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {

/// Throws if no memory could hold them.
std::int64_t bytes_of(const layout& element, std::int64_t length);

/// Memory that no user sees, and so is no block.
struct temporary {
  std::shared_ptr<void> allocation;
  void* items = nullptr;
};

temporary allocate_temporary(const layout& element, std::int64_t length, launcher& from);

/// A storage with its element, length and device set, and no memory.
storage describe(const layout& element, std::int64_t length, device where);

/// All the room of a storage, whatever its length. The view shares the storage's status.
view room_of(storage& contents);

/// Room for up to `room` items, and a count. `grown_from` is as in `dynamic_length`.
storage reserve_dynamic(const layout& element, std::int64_t room, std::int64_t grown_from, device where);

/// The memory of a dynamic length's count.
const view& count_memory(const storage& contents);

/// The effect that writes any sequence, and its length, to a storage with a dynamic length.
node_ptr store_with_count(node_ptr items, storage& to);

}  // namespace fuselage::detail::jit
