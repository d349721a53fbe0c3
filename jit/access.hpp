// What must be true before an evaluation or a copy touches a storage.
#pragma once

#include <cstddef>
#include <fuselage/detail/storage.hpp>

#include "jit/backend.hpp"
#include "jit/captures.hpp"

namespace fuselage::detail::jit {

struct access_range {
  const void* first;
  std::size_t bytes;
  bool writes;
};

/// A quick test. If it is false, `prepare_access` has nothing to do.
inline bool needs_preparing(const storage& contents, const backend& user) {
  return contents.is_pinned || (contents.home != nullptr && contents.home != &user) || may_be_capturing() ||
         is_placeholder(contents.address());
}

/// Throws if there is no memory, or it was lost in a reset, or awaits a write that has only been captured. Waits for
/// copies that still use pinned memory. If the work of `user` is being captured, records the access in place of that.
void prepare_access(storage& contents, const access_range& range, backend& user);

/// For an address that is still a placeholder when the work on it must run.
[[noreturn]] void refuse_placeholder();

/// Makes an error in what a GPU copied to host memory part of that memory's own status. It may wait for the GPU.
void receive_status(storage& contents);

}  // namespace fuselage::detail::jit
