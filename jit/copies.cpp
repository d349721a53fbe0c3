// Copies between the host and storage, and between storages. An error in the source goes with its items.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/detail/graph.hpp>
#include <fuselage/error.hpp>
#include <vector>

#include "fusion/graph/rewriting.hpp"
#include "jit/access.hpp"
#include "jit/devices.hpp"
#include "jit/memory.hpp"
#include "jit/pinned.hpp"
#include "jit/scopes/scope.hpp"
#include "jit/split/split.hpp"

namespace fuselage::detail {
namespace {

std::size_t bytes_in(const layout& element, const view& items) { return items.length * element.size; }

void prepare_to_read(const layout& element, const view& items, jit::backend& user) {
  if (jit::scope* open = jit::scope::current()) open->before_reading(element, items);
  jit::prepare_access(items.current(), {items.address(element), bytes_in(element, items), false}, user);
}

void prepare_to_write(const layout& element, const view& items, jit::backend& user) {
  if (jit::scope* open = jit::scope::current()) open->before_overwriting(element, items);
  jit::prepare_access(items.current(), {items.address(element), bytes_in(element, items), true}, user);
}

/// Gives the target of a copy the status of its source. Each device defers its own errors, so
/// between a GPU and the host, whose errors are known at once, the GPU keeps both.
void pass_status(storage& source, storage& target, bool overwrites) {
  jit::deferred_errors& own = jit::state_of(target.where).errors;
  if (overwrites) {
    const auto held = own.lock();
    *target.last_status = target.copied_status = nullptr;
  }
  if (source.where == target.where) {
    const auto held = own.lock();
    *target.last_status = own.join(*target.last_status, *source.last_status);
    return;
  }

  storage& on_host = source.where.is_gpu() ? target : source;
  jit::deferred_errors& gpu = jit::state_of(source.where.is_gpu() ? source.where : target.where).errors;
  jit::deferred_errors& host = jit::state_of(cpu()).errors;
  const auto copied_to_host = [&] {
    const auto held = host.lock();
    return on_host.copied_status;
  };
  if (const status_ptr earlier = copied_to_host(); earlier && earlier->home != &gpu) jit::receive_status(on_host);
  const status_ptr earlier = copied_to_host();

  if (target.where.is_gpu()) {
    const status_ptr found_on_host = gpu.resolved_as(host.error_of(*source.last_status));
    const auto held = gpu.lock();
    *target.last_status = gpu.join(gpu.join(*target.last_status, found_on_host), earlier);
    return;
  }
  auto held = gpu.lock();
  target.copied_status = gpu.join(earlier, *source.last_status);
  held.unlock();
  if (!target.is_pinned) jit::receive_status(target);  // The copy has waited already.
}

/// The open scope, if it takes a copy to or from these items as one of its statements.
jit::scope* scope_for(const layout& element, const view& items) {
  jit::scope* open = jit::scope::current();
  return open != nullptr && items.length > 0 && open->defers(element, items) ? open : nullptr;
}

/// Gives false if the host's items must be written now.
bool defer_upload(const layout& element, const void* from, const view& to) {
  constexpr std::uint32_t most_argument_bytes = 64;
  jit::scope* open = scope_for(element, to);
  if (open == nullptr) return false;
  if (to.length == 1 && element.size <= most_argument_bytes && (is_recording() || open->has_work_on(element, to))) {
    open->assign(fusion::copies_of(element, from, 1), to);
    return true;
  }
  if (!is_recording()) return false;
  storage constant = allocate(element, to.length, to.current().where);
  jit::state_of(constant.where).engine->copy(constant.data, from, bytes_in(element, to));
  open->assign(make_input(&element, jit::room_of(constant), rank::sequence), to);
  return true;
}

template <auto Copy>
void upload(const layout& element, const void* from, const view& to) {
  if (defer_upload(element, from, to)) return;
  storage& target = to.current();
  jit::device_state& state = jit::state_of(target.where);
  prepare_to_write(element, to, *state.engine);
  if (to.length > 0) (*state.engine.*Copy)(to.address(element), from, bytes_in(element, to));
  if (to.length == to.whole_length) {
    const auto held = state.errors.lock();
    *target.last_status = nullptr;
  }
}

/// Two GPUs share no order, and the stream may be either's. So this waits for both.
void copy_between_gpus(const layout& element, const view& from, const view& to) {
  jit::backend& mover = *jit::state_of(to.current().where).engine;
  mover.wait_for_any_stream();
  const stream_scope all(nullptr);
  copy_memory(element, variable(allocate_copy(element, from, mover.where())).whole(), to);
  mover.wait();
}

}  // namespace

void await_contents(const layout& element, const view& items) {
  const storage& source = items.current();
  jit::device_state& state = jit::state_of(source.where);
  if (jit::scope::current() != nullptr || jit::needs_preparing(source, *state.engine))
    prepare_to_read(element, items, *state.engine);
  state.errors.await(*source.last_status);
}

void check_contents(const layout& element, const view& items) {
  jit::scope* open = jit::scope::current();
  if (open == nullptr || !open->defers_check(element, items)) await_contents(element, items);
}

void copy_to_host(const layout& element, const view& from, void* to) {
  const storage& source = from.current();
  // To copy nothing is to ask only for the wait and the check, which are then for the whole storage.
  await_contents(element, from.length > 0 ? from : view{from.owner, 0, from.whole_length, from.whole_length});
  if (from.length > 0) jit::state_of(source.where).engine->copy(to, from.address(element), bytes_in(element, from));
}

void copy_from_host(const layout& element, const void* from, const view& to) {
  upload<&jit::backend::copy>(element, from, to);
}

void set_from_host(const layout& element, const void* from, const view& to) {
  // CUDA stages a short copy from pageable memory before it returns, and waits for nothing. `from` may be pinned.
  const auto* first = static_cast<const std::byte*>(from);
  upload<&jit::backend::start_copy>(element, std::vector(first, first + element.size).data(), to);
}

storage allocate_copy(const layout& element, const view& from, device where) {
  const storage& source = from.current();
  if (source.parts) return jit::copy_of_shard(element, from, where);
  if (jit::scope* open = source.where == where ? scope_for(element, from) : nullptr) {
    storage made = open->reserve(element, from.length, where);
    open->assign(make_input(&element, from, rank::sequence), jit::room_of(made));
    return made;
  }
  storage made = allocate(element, from.length, where);
  if (from.length == 0) return made;
  if (source.where == where) {
    jit::device_state& state = jit::state_of(where);
    prepare_to_read(element, from, *state.engine);
    state.engine->start_copy(made.data, from.address(element), bytes_in(element, from));
    const auto held = state.errors.lock();
    *made.last_status = *source.last_status;
    return made;
  }
  // Two devices share no order, so a copy between them is a read: it waits, and it throws.
  await_contents(element, from);
  jit::backend& mover = *jit::state_of(where.is_gpu() ? where : source.where).engine;
  mover.copy(made.data, from.address(element), bytes_in(element, from));
  mover.wait();
  return made;
}

device copy_memory(const layout& element, const view& from, const view& to) {
  if (from.length != to.length) {
    throw size_mismatch(
        fmt::format("{} items are copied to room for {}. Make the lengths equal, with subspan for example.",
                    from.length, to.length));
  }
  storage& source = from.current();
  storage& target = to.current();
  const device where = target.where.is_gpu() ? target.where : source.where;
  const std::size_t bytes = bytes_in(element, to);
  if (bytes == 0) return where;
  if (jit::scope* open = source.where == target.where && scope_for(element, from) ? scope_for(element, to) : nullptr)
    return open->assign(make_input(&element, from, rank::sequence), to), where;
  if (source.where.is_gpu() && source.where != where) return copy_between_gpus(element, from, to), where;

  jit::backend& mover = *jit::state_of(where).engine;
  prepare_to_read(element, from, mover);
  prepare_to_write(element, to, mover);
  const auto [low, high] =
      std::minmax({jit::bits_of_address(from.address(element)), jit::bits_of_address(to.address(element))});
  if (low == high) return where;
  if (source.where.is_gpu() && high - low < bytes) {
    const storage apart = allocate(element, to.length, where);
    mover.start_copy(apart.data, from.address(element), bytes);
    mover.start_copy(to.address(element), apart.data, bytes);
  } else {
    mover.start_copy(to.address(element), from.address(element), bytes);
  }

  if (where.is_gpu() && !mover.is_capturing()) {
    if (source.is_pinned) jit::track_pinned_use(mover, from.address(element), bytes, false);
    if (target.is_pinned) jit::track_pinned_use(mover, to.address(element), bytes, true);
  }
  pass_status(source, target, to.length == to.whole_length && &source != &target);
  return where;
}

device zero_memory(const layout& element, const view& to) {
  jit::backend& engine = *jit::state_of(to.current().where).engine;
  if (jit::scope* open = scope_for(element, to)) return open->clear(element, to), engine.where();
  prepare_to_write(element, to, engine);
  engine.zero(to.address(element), bytes_in(element, to));
  return engine.where();
}

std::int64_t dynamic_length::get() {
  if (known < 0) {
    std::int64_t read = 0;
    copy_to_host(*count->element, std::get<fusion::stages::input>(count->op).memory, &read);
    known = read;
  }
  return known;
}

}  // namespace fuselage::detail
