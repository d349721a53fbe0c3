// Sharing memory with PyTorch, CuPy, NumPy and others, with no copy. This header alone needs DLPack's.
#pragma once

#include <dlpack/dlpack.h>

#include <fuselage/complex.hpp>
#include <fuselage/detail/tensors.hpp>
#include <fuselage/error.hpp>
#include <fuselage/span.hpp>

namespace fuselage {

namespace detail {

template <class T>
constexpr tensor_item tensor_item_of() {
  static_assert(number<T> || is_complex<T>, "fuselage: a DLPack tensor holds numbers. Store each member separately.");
  constexpr std::uint8_t dl_bool = 6;  // Since DLPack 0.8.
  std::uint8_t code = is_complex<T> ? kDLComplex : floating<T> ? kDLFloat : std::is_signed_v<T> ? kDLInt : kDLUInt;
  if (std::is_same_v<T, bool>) code = dl_bool;
  if (std::is_same_v<T, bfloat16>) code = kDLBfloat;
  return {code, 8 * sizeof(T), 1};
}

}  // namespace detail

/// A tensor of one dimension over a vector's or span's memory, which it keeps alive until its deleter is called.
/// It waits, so the items are ready for any stream, and throws if they come from an evaluation that failed.
template <class X>
DLManagedTensor* to_dlpack(X&& items) {
  using T = typename std::remove_cvref_t<X>::value_type;
  struct exported {
    DLManagedTensor tensor;
    std::int64_t size;
    std::shared_ptr<void> allocation;
  };
  const span<T>& all = items;
  const detail::view memory = detail::access::memory(all);
  detail::copy_to_host(*detail::layout_of<T>(), memory.part(0, 0), nullptr);

  constexpr detail::tensor_item item = detail::tensor_item_of<T>();
  const DLDevice where = all.where().is_gpu() ? DLDevice{kDLCUDA, all.where().ordinal()} : DLDevice{kDLCPU, 0};
  auto* made = new exported{{}, all.size(), memory.current().allocation};
  made->tensor = {{all.data(), where, 1, {item.code, item.bits, item.lanes}, &made->size, nullptr, 0},
                  made,
                  [](DLManagedTensor* self) { delete static_cast<exported*>(self->manager_ctx); }};
  return &made->tensor;
}

/// All the items of a dense, row-major tensor of T. It takes the tensor over, and calls its deleter once the last span
/// and expression have gone and the device has finished. If it throws, the tensor stays the caller's.
template <class T>
span<T> from_dlpack(DLManagedTensor* managed) {
  using item = std::remove_const_t<T>;
  if (managed == nullptr) throw error("from_dlpack is given a null pointer. Give it a DLManagedTensor.");
  const DLTensor& given = managed->dl_tensor;
  const detail::foreign_tensor tensor{given.data,
                                      given.byte_offset,
                                      given.device.device_type,
                                      {given.dtype.code, given.dtype.bits, given.dtype.lanes},
                                      given.ndim,
                                      given.shape,
                                      given.strides};
  const auto release = [managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  };
  return detail::access::wrap<span<T>>(
      detail::adopt_tensor(tensor, *detail::layout_of<item>(), detail::tensor_item_of<item>(), release));
}

}  // namespace fuselage
