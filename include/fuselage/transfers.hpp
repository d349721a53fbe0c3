// Copies that overlap with other work.
#pragma once

#include <fuselage/detail/lazy.hpp>
#include <fuselage/span.hpp>
#include <fuselage/stream.hpp>
#include <type_traits>

namespace fuselage {

/// `size` zeros in page-locked host memory, which a GPU copies without the host. Their device is the CPU.
template <class T>
vector<T> pinned(std::int64_t size, device for_gpu = default_device()) {
  return detail::access::wrap<vector<T>>(detail::allocate_pinned(*detail::layout_of<T>(), size, for_gpu));
}

/// Copies between vectors or spans of one length, on any devices. Between a GPU and pinned memory it does not wait.
/// Fuselage's later calls on those items do; before you touch them through a pointer, wait for the stream.
template <class From, class To>
void copy_async(const From& from, To&& to, const stream& on = stream()) {
  using T = typename std::remove_cvref_t<To>::value_type;
  const detail::stream_scope scope(on.handle());
  detail::copy_memory(*detail::layout_of<T>(), detail::access::memory(span<const T>(from)),
                      detail::access::memory(span<T>(to)));
}

}  // namespace fuselage
