// A GPU may still be copying to or from pinned memory after the call that asked for it has returned. These copies are
// listed by address, so that the host waits for one only when it touches the same bytes, through any vector or span.
#pragma once

#include <cstddef>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {

/// Call it once the work that reads or writes those bytes is on the calling thread's stream of `mover`.
void track_pinned_use(backend& mover, const void* first, std::size_t bytes, bool writes);

/// Waits for the copies that conflict with an access by `user`. Its own are left to the order of its streams.
void await_pinned_uses(const backend& user, const void* first, std::size_t bytes, bool writes);

/// For memory that is being freed.
void forget_pinned_uses(const void* first, std::size_t bytes);

}  // namespace fuselage::detail::jit
