// Which stream the calling thread's work goes on, and waiting for it.
#include <fuselage/stream.hpp>
#include <utility>

#include "jit/devices.hpp"

namespace fuselage {
namespace detail {
namespace {

thread_local stream_scope* innermost_scope = nullptr;

/// Null and cudaStreamLegacy.
bool is_default(const CUstream_st* handle) { return jit::bits_of_address(handle) <= 1; }

}  // namespace

stream_scope::stream_scope(CUstream_st* chosen)
    : handle(chosen), outer(std::exchange(innermost_scope, is_default(chosen) ? nullptr : this)) {}

stream_scope::~stream_scope() { innermost_scope = outer; }

stream_scope* stream_scope::current() { return innermost_scope; }

}  // namespace detail

void wait(const stream& on) {
  const detail::stream_scope scope(on.handle());
  detail::jit::ledger& outcomes = detail::jit::state_of(on.where()).outcomes;
  outcomes.wait();
  detail::jit::throw_if_set(outcomes.take_first_error(detail::stream_scope::current_handle()));
}

void wait(device where) {
  const detail::stream_scope scope(nullptr);
  detail::jit::ledger& outcomes = detail::jit::state_of(where).outcomes;
  outcomes.wait();
  detail::jit::throw_if_set(outcomes.take_first_error(std::nullopt));
}

}  // namespace fuselage
