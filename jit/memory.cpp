// Allocates storage, and wraps memory that others own.
#include "jit/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fuselage/detail/graph.hpp>
#include <fuselage/error.hpp>
#include <fuselage/math.hpp>
#include <limits>
#include <map>
#include <mutex>

#include "fusion/graph/rewriting.hpp"
#include "jit/blocks.hpp"
#include "jit/captures.hpp"
#include "jit/counters.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/devices.hpp"
#include "jit/scopes/scope.hpp"

namespace fuselage::detail {
namespace {

using jit::bytes_of;

jit::backend& engine_of(device where) { return *jit::state_of(where).engine; }

/// What an allocation needs beyond its items, if they must be aligned further than it is.
std::size_t padding_for(const layout& element) {
  return element.alignment > jit::backend::alignment ? element.alignment : 0;
}

void* first_item(const layout& element, const std::shared_ptr<void>& allocation) {
  const std::uint64_t skipped = -jit::bits_of_address(allocation.get()) & (element.alignment - 1);
  return static_cast<std::byte*>(allocation.get()) + skipped;
}

struct held_allocations {
  std::mutex lock;
  std::map<const void*, std::shared_ptr<void>> by_address;
};

held_allocations& until_freed() {
  static auto& all = *new held_allocations;
  return all;
}

}  // namespace

std::int64_t jit::bytes_of(const layout& element, std::int64_t length) {
  check_length(length);
  if (length > std::numeric_limits<std::int64_t>::max() / element.size) {
    throw out_of_memory(
        fmt::format("{} items of {} bytes are more than any memory holds. Check the length.", length, element.size));
  }
  return length * element.size;
}

jit::temporary jit::allocate_temporary(const layout& element, std::int64_t length, launcher& from) {
  const std::int64_t bytes = bytes_of(element, length);
  // Even an empty vector has an allocation, which tells it from one that was never given a device.
  temporary made{from.allocate(std::max<std::size_t>(bytes, 1) + padding_for(element))};
  made.items = first_item(element, made.allocation);
  tally(&counts::allocated_bytes, bytes);
  return made;
}

storage jit::describe(const layout& element, std::int64_t length, device where) {
  storage made;
  made.element = &element;
  made.length = length;
  made.where = where;
  made.home = where.is_gpu() ? &engine_of(where) : nullptr;
  return made;
}

view jit::room_of(storage& contents) {
  contents.last_status.share();
  const auto copy = std::make_shared<storage>(contents);
  copy->dynamic = nullptr;
  return {copy, 0, copy->length, copy->length};
}

storage jit::reserve_dynamic(const layout& element, std::int64_t room, std::int64_t grown_from, device where) {
  storage made = reserve(element, room, where);
  const layout* number = layout_of<std::int64_t>();
  const auto count = std::make_shared<storage>(reserve(*number, 1, where));
  block_at(count->data)->is_count = true;
  made.dynamic = std::make_shared<dynamic_length>();
  made.dynamic->count = make_input(number, {count, 0, 1, 1}, rank::scalar);
  made.dynamic->grown_from = grown_from;
  return made;
}

const view& jit::count_memory(const storage& contents) { return *fusion::memory_of(*contents.dynamic->count); }

node_ptr jit::store_with_count(node_ptr items, storage& to) {
  const layout* number = layout_of<std::int64_t>();
  const bool may_overflow = length_of(*items) > to.length;
  const node_ptr room = make_input(items->element, room_of(to), rank::sequence);
  node_ptr count = make_store_prefix(std::move(items), {room});
  // Too many items are an error, but kernels that run before it is thrown trust the count.
  if (may_overflow) count = access::node(minimum(access::wrap<scalar_expr<std::int64_t>>(count), to.length));
  return make_store(std::move(count), {make_input(number, count_memory(to), rank::scalar)});
}

storage allocate(const layout& element, std::int64_t length, device where) {
  storage made = jit::describe(element, length, where);
  jit::temporary taken = jit::allocate_temporary(element, length, engine_of(where));
  made.allocation = std::move(taken.allocation);
  made.data = taken.items;
  jit::list_block(made);
  return made;
}

storage reserve(const layout& element, std::int64_t length, device where) {
  jit::scope* open = jit::scope::current();
  return open != nullptr ? open->reserve(element, length, where) : allocate(element, length, where);
}

storage allocate_zeroed(const layout& element, std::int64_t length, device where) {
  jit::release_graph_memory();
  storage made = reserve(element, length, where);
  if (is_placeholder(made.data)) {
    zero_memory(element, jit::room_of(made));
  } else if (length > 0) {
    engine_of(where).zero(made.data, bytes_of(element, length));
  }
  return made;
}

storage allocate_from_host(const layout& element, const void* items, std::int64_t length, device where) {
  // A program may change the vector, so each run starts it from a copy.
  storage made = is_recording() ? reserve(element, length, where) : allocate(element, length, where);
  if (is_placeholder(made.data)) {
    copy_from_host(element, items, jit::room_of(made));
  } else if (length > 0) {
    engine_of(where).copy(made.data, items, bytes_of(element, length));
  }
  return made;
}

storage allocate_pinned(const layout& element, std::int64_t length, device for_gpu) {
  const std::int64_t bytes = bytes_of(element, length);
  jit::backend& engine = engine_of(for_gpu);
  storage made;
  made.allocation = engine.allocate_shared(std::max<std::size_t>(bytes, 1) + padding_for(element));
  made.is_pinned = for_gpu.is_gpu();
  made.home = made.is_pinned ? &engine : nullptr;
  made.data = std::memset(first_item(element, made.allocation), 0, bytes);
  made.element = &element;
  made.length = length;
  jit::tally(&counts::allocated_bytes, bytes);
  return made;
}

storage adopt(const layout& element, std::shared_ptr<void> memory, std::int64_t length) {
  storage made = borrow(element, memory.get(), length).current();
  made.element = &element;
  made.allocation = std::move(memory);
  // It may be part of what `device_malloc` gave.
  if (!jit::block_at(made.data)) jit::list_block(made);
  return made;
}

void* allocate_until_freed(std::size_t count, std::size_t item_bytes, memory_kind kind) {
  const auto size = static_cast<std::uint32_t>(item_bytes);
  // The alignment is the most that a type of this size can ask for.
  const layout& item = *intern({size, 1U << std::countr_zero(size), {}});
  const auto length = static_cast<std::int64_t>(count);
  storage made;
  if (kind == memory_kind::managed) {
    made.allocation = engine_of(current_device())
                          .allocate_managed(std::max<std::size_t>(bytes_of(item, length), 1) + padding_for(item));
    made.data = first_item(item, made.allocation);
  } else {
    made = (kind == memory_kind::pinned ? allocate_pinned : allocate)(item, length, current_device());
  }
  const std::scoped_lock held(until_freed().lock);
  until_freed().by_address[made.data] = made.allocation;
  return made.data;
}

void free_allocation(const void* address) {
  const std::scoped_lock held(until_freed().lock);
  if (address != nullptr && until_freed().by_address.erase(address) == 0)
    throw error("device_free is given memory that device_malloc did not give, or that is freed. Free each block once.");
}

bool lies_in_one_vector(const void* first, std::size_t bytes) {
  const jit::block_ptr owner = jit::block_at(first);
  return owner && owner->offset_of(first) + bytes <= owner->bytes;
}

view borrow(const layout& element, const void* data, std::int64_t length, view_extent reach) {
  bytes_of(element, length);
  auto borrowed = std::make_shared<storage>();
  data = resolve_placeholder(data);
  if (is_placeholder(data)) {
    if (length == 0) return {std::move(borrowed), 0, 0, 0, {}, reach};
    const jit::block_ptr owner = reach == view_extent::open ? jit::block_at_or_ending_at(data) : jit::block_at(data);
    if (owner) borrowed->allocation = owner->owners.lock();
    if (!borrowed->allocation)
      throw error("an iterator points outside its vector, or into one that has been destroyed. Take it again.");
    borrowed->where = owner->where;
    borrowed->home = owner->home;
  } else if (length > 0) {
    if (data == nullptr)
      throw error(fmt::format("a span of {} items has a null pointer. Allocate them first.", length));
    if (jit::bits_of_address(data) % element.alignment != 0) {
      throw error(fmt::format(
          "a span's address is not a multiple of {}, its element's alignment. Copy the items to aligned memory.",
          element.alignment));
    }
    jit::cuda::location found = jit::cuda::locate(data);
    // A bare pointer may be a range's end.
    if (reach == view_extent::open && !found.where.is_gpu()) {
      const jit::cuda::location before = jit::cuda::locate(static_cast<const char*>(data) - 1);
      if (before.where.is_gpu() || before.pinned_for) found = before;
    }
    borrowed->where = found.where;
    borrowed->is_pinned = found.pinned_for.has_value();
    if (found.where.is_gpu()) borrowed->home = &engine_of(found.where);
  }
  borrowed->data = const_cast<void*>(data);
  borrowed->length = length;
  return {std::move(borrowed), 0, length, length, {}, reach};
}

void finish_work(device where) {
  jit::scope* open = jit::scope::current();
  if (open == nullptr || !open->defers_wait()) jit::state_of(where).errors.wait();
}

}  // namespace fuselage::detail
