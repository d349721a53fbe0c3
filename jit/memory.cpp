// Allocates storage, and moves its contents to and from the host.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fuselage/detail/graph.hpp>
#include <fuselage/error.hpp>
#include <limits>
#include <map>
#include <mutex>

#include "jit/counters.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/devices.hpp"

namespace fuselage::detail {
namespace {

std::int64_t bytes_of(const layout& element, std::int64_t length) {
  check_length(length);
  if (length > std::numeric_limits<std::int64_t>::max() / element.size) {
    throw out_of_memory(
        fmt::format("{} items of {} bytes are more than any memory holds. Check the length.", length, element.size));
  }
  return length * element.size;
}

jit::backend& engine_of(device where) { return *jit::state_of(where).engine; }

struct held_allocations {
  std::mutex lock;
  std::map<const void*, std::shared_ptr<void>> by_address;
};

held_allocations& until_freed() {
  static auto& all = *new held_allocations;
  return all;
}

}  // namespace

storage allocate(const layout& element, std::int64_t length, device where) {
  const std::int64_t bytes = bytes_of(element, length);
  storage made;
  // Even an empty vector has an allocation, which tells it from one that was never given a device.
  made.allocation = engine_of(where).allocate(std::max<std::int64_t>(bytes, 1));
  made.data = made.allocation.get();
  made.length = length;
  made.where = where;
  jit::tally(&counts::allocated_bytes, bytes);
  return made;
}

storage allocate_zeroed(const layout& element, std::int64_t length, device where) {
  storage made = allocate(element, length, where);
  if (length > 0) engine_of(where).zero(made.data, bytes_of(element, length));
  return made;
}

storage allocate_from_host(const layout& element, const void* items, std::int64_t length, device where) {
  storage made = allocate(element, length, where);
  if (length > 0) engine_of(where).copy(made.data, items, bytes_of(element, length));
  return made;
}

storage allocate_copy(const layout& element, const view& from, device where) {
  const storage& source = from.current();
  storage made = allocate(element, from.length, where);
  if (from.length == 0) return made;
  jit::ledger& outcomes = jit::state_of(source.where).outcomes;
  if (source.where == where) {
    engine_of(where).start_copy(made.data, from.address(element), bytes_of(element, from.length));
    const auto held = outcomes.lock();
    made.history = source.history;
    return made;
  }
  // Two devices share no order, so a copy between them is a read: it waits, and it throws.
  outcomes.wait();
  jit::throw_if_set(outcomes.error_of(source.history));
  jit::backend& mover = engine_of(where.is_gpu() ? where : source.where);
  mover.copy(made.data, from.address(element), bytes_of(element, from.length));
  mover.wait();
  return made;
}

storage allocate_pinned(const layout& element, std::int64_t length, device for_gpu) {
  const std::int64_t bytes = bytes_of(element, length);
  storage made;
  made.allocation = engine_of(for_gpu).allocate_shared(std::max<std::int64_t>(bytes, 1));
  made.data = std::memset(made.allocation.get(), 0, bytes);
  made.length = length;
  jit::tally(&counts::allocated_bytes, bytes);
  return made;
}

void* allocate_until_freed(std::size_t count, std::size_t item_bytes) {
  const layout item{static_cast<std::uint32_t>(item_bytes), 1, {}};
  const storage made = allocate(item, static_cast<std::int64_t>(count), current_device());
  const std::scoped_lock held(until_freed().lock);
  until_freed().by_address[made.data] = made.allocation;
  return made.data;
}

void free_allocation(const void* address) {
  const std::scoped_lock held(until_freed().lock);
  if (address != nullptr && until_freed().by_address.erase(address) == 0)
    throw error("device_free is given memory that device_malloc did not give, or that is freed. Free each block once.");
}

view borrow(const layout& element, const void* data, std::int64_t length, view_extent reach) {
  bytes_of(element, length);
  auto borrowed = std::make_shared<storage>();
  if (length > 0) {
    if (data == nullptr)
      throw error(fmt::format("a span of {} items has a null pointer. Allocate them first.", length));
    if (jit::bits_of_address(data) % element.alignment != 0) {
      throw error(fmt::format(
          "a span's address is not a multiple of {}, its element's alignment. Copy the items to aligned memory.",
          element.alignment));
    }
    borrowed->where = jit::cuda::owner_of(data);
    // A bare pointer may be a range's end.
    if (reach == view_extent::open && !borrowed->where.is_gpu())
      borrowed->where = jit::cuda::owner_of(static_cast<const char*>(data) - 1);
  }
  borrowed->data = const_cast<void*>(data);
  borrowed->length = length;
  return {std::move(borrowed), 0, length, length, {}, reach};
}

void copy_to_host(const layout& element, const view& from, void* to) {
  const storage& source = from.current();
  jit::device_state& state = jit::state_of(source.where);
  state.outcomes.wait();
  jit::throw_if_set(state.outcomes.error_of(source.history));
  if (from.length > 0) state.engine->copy(to, from.address(element), bytes_of(element, from.length));
}

device copy_memory(const layout& element, const view& from, const view& to) {
  if (from.length != to.length) {
    throw size_mismatch(
        fmt::format("{} items are copied to room for {}. Make the lengths equal, with subspan for example.",
                    from.length, to.length));
  }
  const storage& source = from.current();
  storage& target = to.current();
  const device mover = target.where.is_gpu() ? target.where : source.where;
  const std::uint64_t bytes = bytes_of(element, to.length);
  if (bytes == 0 || from.address(element) == to.address(element)) return mover;

  const auto [low, high] =
      std::minmax({jit::bits_of_address(from.address(element)), jit::bits_of_address(to.address(element))});
  if (source.where.is_gpu() && (source.where != mover || high - low < bytes))
    return copy_memory(element, variable(allocate_copy(element, from, mover)).whole(), to);

  engine_of(mover).start_copy(to.address(element), from.address(element), bytes);
  jit::ledger& outcomes = jit::state_of(target.where).outcomes;
  const auto held = outcomes.lock();
  if (to.length == to.whole_length && &source != &target) target.history = nullptr;
  if (source.where == target.where) target.history = outcomes.join(target.history, source.history);
  return mover;
}

device zero_memory(const layout& element, const view& to) {
  engine_of(to.current().where).zero(to.address(element), bytes_of(element, to.length));
  return to.current().where;
}

void finish_work(device where) { jit::state_of(where).outcomes.wait(); }

std::int64_t late_length::get() {
  if (known < 0) {
    std::int64_t read = 0;
    copy_to_host(*count->element, count->memory, &read);
    known = read;
  }
  return known;
}

void copy_from_host(const layout& element, const void* from, const view& to) {
  storage& target = to.current();
  jit::device_state& state = jit::state_of(target.where);
  if (to.length > 0) state.engine->copy(to.address(element), from, bytes_of(element, to.length));
  if (to.length == to.whole_length) {
    const auto held = state.outcomes.lock();
    target.history = nullptr;
  }
}

}  // namespace fuselage::detail
