// Which stream the calling thread's work goes on, and waiting for it.
#include <fuselage/stream.hpp>
#include <optional>
#include <utility>

#include "jit/devices.hpp"

namespace fuselage {
namespace detail {
namespace {

thread_local stream_scope* innermost_scope = nullptr;

/// Null and cudaStreamLegacy.
bool is_default(const CUstream_st* handle) { return jit::bits_of_address(handle) <= 1; }

/// Waits for one stream, or with none for the whole device, and throws the first error that is left there.
void wait_on(device where, std::optional<CUstream_st*> handle) {
  const stream_scope scope(handle.value_or(nullptr));
  jit::ledger& outcomes = jit::state_of(where).outcomes;
  outcomes.wait();
  jit::throw_if_set(outcomes.take_first_error(handle ? std::optional(stream_scope::current_handle()) : std::nullopt));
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
