// Which stream the calling thread's work goes on, and waiting for it.
#include <fuselage/stream.hpp>
#include <optional>
#include <utility>

#include "jit/captures.hpp"
#include "jit/devices.hpp"
#include "jit/scopes/scope.hpp"

namespace fuselage {
namespace detail {
namespace {

thread_local stream_scope* innermost_scope = nullptr;

/// Null and cudaStreamLegacy.
bool is_default(const CUstream_st* handle) { return jit::bits_of_address(handle) <= 1; }

/// Waits for one stream, or with none for the whole device, and throws the first error that is left there.
void wait_on(device where, std::optional<CUstream_st*> handle) {
  if (jit::scope* open = jit::scope::current()) open->before_waiting();
  if (!handle && where.is_gpu() && jit::thread_is_capturing()) jit::refuse_wait_in_capture();
  const stream_scope scope(handle.value_or(nullptr));
  jit::device_state& state = jit::state_of(where);
  state.errors.wait();
  const parts::fault first =
      state.errors.take_first_error(handle ? std::optional(state.engine->stream_id()) : std::nullopt);
  jit::release_graph_memory();
  jit::throw_if_set(first);
}

}  // namespace

stream_scope::stream_scope(CUstream_st* chosen)
    : handle(chosen), outer(std::exchange(innermost_scope, is_default(chosen) ? nullptr : this)) {}

stream_scope::~stream_scope() { innermost_scope = outer; }

stream_scope* stream_scope::current() { return innermost_scope; }

}  // namespace detail

void wait(const stream& on) { detail::wait_on(on.where(), on.handle()); }
void wait(device where) { detail::wait_on(where, std::nullopt); }

}  // namespace fuselage
