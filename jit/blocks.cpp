#include "jit/blocks.hpp"

#include <bit>
#include <map>
#include <mutex>

#include "jit/devices.hpp"
#include "jit/memory.hpp"

namespace fuselage::detail {
namespace jit {
namespace {

struct listed_block {
  std::size_t bytes;
  const block* identity;
  std::weak_ptr<block> found;
};

struct block_list {
  std::mutex lock;
  std::map<std::uint64_t, listed_block> by_address;  ///< A placeholder that has memory is listed twice.
};

block_list& blocks() {
  static auto& all = *new block_list;
  return all;
}

/// It needs the lock. After a GPU's reset, a new block may have the address of a lost one.
void list_at(const void* address, const block_ptr& added) {
  blocks().by_address.insert_or_assign(bits_of_address(address), listed_block{added->bytes, added.get(), added});
}

void hand_out(const block_ptr& added, storage& owner) {
  // The deleter lasts as long as the block's own weak pointer, so it must let go of the block itself.
  owner.allocation = {added.get(), [held = added](void*) mutable { held = nullptr; }};
  added->owners = owner.allocation;
}

}  // namespace

block::~block() {
  const std::scoped_lock held(blocks().lock);
  for (const void* address : {first, items.load()}) {
    const auto found = blocks().by_address.find(bits_of_address(address));
    if (found != blocks().by_address.end() && found->second.identity == this) blocks().by_address.erase(found);
  }
}

std::uint64_t block::offset_of(const void* address) const {
  return bits_of_address(address) - bits_of_address(is_placeholder(address) ? first : items.load());
}

block_ptr block_at(const void* address) {
  const std::scoped_lock held(blocks().lock);
  auto next = blocks().by_address.upper_bound(bits_of_address(address));
  if (next == blocks().by_address.begin()) return nullptr;
  const auto& [first, listed] = *--next;
  return bits_of_address(address) - first < listed.bytes ? listed.found.lock() : nullptr;
}

block_ptr block_at_or_ending_at(const void* address) {
  block_ptr found = block_at(address);
  return found ? found : block_at(static_cast<const char*>(address) - 1);
}

void list_block(storage& made) {
  const auto added = std::make_shared<block>(made.data, bytes_of(*made.element, made.length), made);
  added->memory = std::move(made.allocation);
  added->items = made.data;
  hand_out(added, made);
  const std::scoped_lock held(blocks().lock);
  list_at(made.data, added);
}

bool list_placeholder(storage& made) {
  constexpr std::uint64_t page = 4096;
  const std::uint64_t bytes = bytes_of(*made.element, made.length);
  const std::scoped_lock held(blocks().lock);
  const auto highest = blocks().by_address.rbegin();
  const std::uint64_t used = highest == blocks().by_address.rend() ? 0 : highest->first + highest->second.bytes;
  const std::uint64_t first = std::max(used, first_placeholder) / page * page + 2 * page;
  if (first + bytes >= last_placeholder) return false;

  made.data = std::bit_cast<void*>(first);
  const auto added = std::make_shared<block>(made.data, bytes, made);
  added->is_stored = false;
  hand_out(added, made);
  list_at(made.data, added);
  return true;
}

void give_memory(const block_ptr& placeholder) {
  temporary taken =
      allocate_temporary(*placeholder->element, placeholder->length(), *state_of(placeholder->where).engine);
  placeholder->memory = std::move(taken.allocation);
  placeholder->items = taken.items;
  const std::scoped_lock held(blocks().lock);
  list_at(taken.items, placeholder);
}

}  // namespace jit

namespace {

void* resolved_in(const jit::block& owner, const void* address) {
  void* const items = owner.items;
  return items != nullptr ? static_cast<char*>(items) + owner.offset_of(address) : const_cast<void*>(address);
}

}  // namespace

void* storage::resolved_data() const {
  if (parts) refuse_sharded();
  return resolved_in(*static_cast<const jit::block*>(allocation.get()), data);
}

void* resolve_placeholder(const void* address) {
  if (!is_placeholder(address)) return const_cast<void*>(address);
  if (jit::bits_of_address(address) == sharded_placeholder) refuse_sharded();
  const jit::block_ptr owner = jit::block_at_or_ending_at(address);
  return owner ? resolved_in(*owner, address) : const_cast<void*>(address);
}

}  // namespace fuselage::detail
