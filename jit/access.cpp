#include "jit/access.hpp"

#include <fuselage/error.hpp>

#include "jit/devices.hpp"
#include "jit/pinned.hpp"

namespace fuselage::detail {

void check_not_reset(const storage& contents) {
  if (contents.home == nullptr || !contents.home->is_reset()) return;
  throw error(
      "the memory of this vector, scalar or span was lost when its GPU was reset, by cudaDeviceReset for example. "
      "Replace it with a new one.");
}

namespace jit {

void refuse_placeholder() {
  throw error(
      "this vector has no memory, as it was made in an fl::fuse or fl::record that has failed, or that is still open "
      "on another thread. Replace it, or call fl::flush() on that thread first.");
}

void prepare_access(storage& contents, const access_range& range, backend& user) {
  check_not_reset(contents);
  if (range.bytes > 0 && is_placeholder(range.first)) refuse_placeholder();
  if (range.bytes > 0 && user.is_capturing()) return note_captured_access(range.first, range.bytes, range.writes);
  if (range.bytes > 0 && may_be_capturing()) refuse_if_write_is_captured(range.first, range.bytes);
  if (!contents.is_pinned) return;
  await_pinned_uses(user, range.first, range.bytes, range.writes);
  if (!user.where().is_gpu()) receive_status(contents);
}

void receive_status(storage& contents) {
  deferred_errors& host = state_of(cpu()).errors;
  auto held = host.lock();
  const status_ptr copied = contents.copied_status;
  if (!copied) return;
  held.unlock();
  const status_ptr received = host.resolved_as(copied->home->error_of(copied));
  held.lock();
  *contents.last_status = host.join(*contents.last_status, received);
  contents.copied_status = nullptr;
}

}  // namespace jit
}  // namespace fuselage::detail
