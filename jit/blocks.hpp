// The library's own memory, by address. An iterator is only an address, so this is how deferred work finds the extent
// of what it points into, keeps that memory alive, and learns that its vector has died.
#pragma once

#include <atomic>
#include <cstdint>
#include <fuselage/detail/storage.hpp>
#include <memory>

namespace fuselage::detail::jit {

/// The items of one vector or scalar. The `allocation` of a storage with a placeholder points to its block.
struct block {
  block(void* first_item, std::size_t size, const storage& like)
      : first(first_item), bytes(size), element(like.element), where(like.where), home(like.home) {}
  block(const block&) = delete;
  block& operator=(const block&) = delete;
  ~block();

  bool is_dead() const { return owners.expired(); }
  std::int64_t length() const { return static_cast<std::int64_t>(bytes / element->size); }
  std::uint64_t offset_of(const void* address) const;

  void* const first;  ///< A real address or a placeholder.
  const std::size_t bytes;
  const layout* const element;
  const device where;
  backend* const home;

  std::weak_ptr<void> owners;  ///< The storages of users. Deferred work holds the block, and is not among them.
  std::shared_ptr<void> memory;
  std::atomic<void*> items = nullptr;  ///< The real address, once there is memory.

  // For the scope that made a placeholder.
  std::uint64_t made_in = 0;
  bool is_stored = true;  ///< Whether it has memory, or in a recorded program will have.
  bool is_count = false;  ///< Whether it holds the length of a filtered result.

  std::atomic<std::uint64_t> exposed_in = 0;  ///< The last scope in which the user had a raw pointer to it.
};

using block_ptr = std::shared_ptr<block>;

/// The block that holds the byte at an address, or null.
block_ptr block_at(const void* address);

/// The same, or else the block that ends there, as a vector's `end()` does.
block_ptr block_at_or_ending_at(const void* address);

/// Lists the memory of a new storage as a block.
void list_block(storage& made);

/// The same for a storage with no memory, which gets a placeholder. False if no range of those is long enough.
bool list_placeholder(storage& made);

void give_memory(const block_ptr& placeholder);

}  // namespace fuselage::detail::jit
