// Sharing memory with PyTorch, CuPy, NumPy and others, with no copy. This header alone needs DLPack's, 0.6 or later.
#pragma once

#include <dlpack/dlpack.h>

#include <concepts>
#include <fuselage/complex.hpp>
#include <fuselage/detail/tensors.hpp>
#include <fuselage/error.hpp>
#include <fuselage/tensor.hpp>
#include <string>

namespace fuselage {

#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION >= 1
/// The tensor of DLPack 1.x, which has a version and can be read-only.
using versioned_tensor = DLManagedTensorVersioned;
#else
/// The layout of DLPack 1.x's DLManagedTensorVersioned, which an older header lacks.
struct versioned_tensor {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(versioned_tensor* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace detail {

inline constexpr std::uint64_t read_only_flag = 1;  // DLPACK_FLAG_BITMASK_READ_ONLY

template <class T>
constexpr tensor_item tensor_item_of() {
  static_assert(number<T> || any_complex<T>, "fuselage: a DLPack tensor holds numbers. Store each member separately.");
  constexpr std::uint8_t dl_bool = 6;  // Since DLPack 0.8.
  std::uint8_t code = any_complex<T> ? kDLComplex : floating<T> ? kDLFloat : std::is_signed_v<T> ? kDLInt : kDLUInt;
  if (std::is_same_v<T, bool>) code = dl_bool;
  if (std::is_same_v<stored_t<T>, bfloat16>) code = kDLBfloat;
  return {code, 8 * sizeof(T), 1};
}

/// Fills in the members that both kinds of managed tensor have.
template <class Managed, class T, std::size_t N>
Managed* export_tensor(const tensor_span<const T, N>& items) {
  struct exported {
    Managed tensor;
    std::array<std::int64_t, N> extents;
    std::array<std::int64_t, N> strides;
    std::shared_ptr<void> allocation;
  };
  const view memory = access::memory(items);
  await_contents(*layout_of<T>(), memory);

  constexpr tensor_item item = tensor_item_of<T>();
  const DLDevice where = items.where().is_gpu() ? DLDevice{kDLCUDA, items.where().ordinal()} : DLDevice{kDLCPU, 0};
  void* const data = items.empty() ? nullptr : const_cast<T*>(items.data());
  auto* made = new exported{{}, items.shape().extents, items.strides(), memory.current().allocation};
  made->tensor.dl_tensor = {
      data, where, N, {item.code, item.bits, item.lanes}, made->extents.data(), made->strides.data(), 0};
  made->tensor.manager_ctx = made;
  made->tensor.deleter = [](Managed* self) { delete static_cast<exported*>(self->manager_ctx); };
  return &made->tensor;
}

template <class X>
using item_in = typename std::remove_cvref_t<X>::value_type;

template <class X>
auto to_export(X& items) {
  if constexpr (any_tensor<std::remove_const_t<X>>) {
    return tensor_span<const item_in<X>, tensor_rank<std::remove_const_t<X>>>(items);
  } else {
    return tensor_span<const item_in<X>, 1>(span<const item_in<X>>(items), shape{items.size()});
  }
}

/// A span, or with a number of axes a tensor_span.
template <class T, std::size_t N>
using imported_t = std::conditional_t<N == 0, span<T>, tensor_span<T, N>>;

template <class T, std::size_t N>
imported_t<T, N> import_tensor(const DLTensor& given, const std::function<void()>& release) {
  using item = std::remove_const_t<T>;
  const foreign_tensor tensor{given.data,
                              given.byte_offset,
                              given.device.device_type,
                              {given.dtype.code, given.dtype.bits, given.dtype.lanes},
                              given.ndim,
                              given.shape,
                              given.strides};
  if constexpr (N == 0) {
    return access::wrap<span<T>>(adopt_tensor(tensor, *layout_of<item>(), tensor_item_of<item>(), release));
  } else {
    // An empty tensor is released at once, and its extents with it.
    std::array<std::int64_t, N> extents{};
    if (given.ndim == N && given.shape != nullptr) std::copy_n(given.shape, N, extents.begin());
    std::array<std::int64_t, N> strides{};
    view range = adopt_tensor(tensor, *layout_of<item>(), tensor_item_of<item>(), release, strides);
    return access::wrap<tensor_span<T, N>>(std::move(range), shape<N>(extents), strides);
  }
}

template <class T>
void check_versioned(const versioned_tensor& tensor) {
  if (tensor.version.major != 1) {
    throw error("the tensor is of DLPack " + std::to_string(tensor.version.major) +
                ".x, whose layout Fuselage does not know. Ask its producer for version 1.");
  }
  if (!std::is_const_v<T> && (tensor.flags & read_only_flag) != 0)
    throw error("the tensor is read-only. Import it as a const type, or give a tensor that can be written.");
}

template <class T, std::size_t N, class Managed>
imported_t<T, N> take_tensor(Managed* managed) {
  constexpr bool is_versioned = std::is_same_v<Managed, versioned_tensor>;
  if (managed == nullptr)
    throw error(std::string("from_dlpack is given a null pointer. Give it a DLManagedTensor") +
                (is_versioned ? "Versioned." : "."));
  if constexpr (is_versioned) check_versioned<T>(*managed);
  return import_tensor<T, N>(managed->dl_tensor, [managed, deleter = managed->deleter] {
    if (deleter != nullptr) deleter(managed);
  });
}

template <class X, std::size_t N = tensor_rank<std::remove_cvref_t<X>>>
inline constexpr bool has_mutable_items = std::is_convertible_v<std::remove_reference_t<X>&, imported_t<item_in<X>, N>>;

}  // namespace detail

/// A DLPack tensor over the memory of a vector, span, tensor or tensor_span, which it keeps alive until its deleter is
/// called. It waits, so the items are ready for any stream, and throws if they come from an evaluation that failed.
template <class X>
DLManagedTensor* to_dlpack(X&& items) {
  static_assert(detail::has_mutable_items<X>,
                "fuselage: a DLManagedTensor cannot be marked read-only. Export const items with to_dlpack_versioned.");
  return detail::export_tensor<DLManagedTensor>(detail::to_export(items));
}

/// The same in the form of DLPack 1.x. It is read-only if the items are const.
template <class X>
versioned_tensor* to_dlpack_versioned(X&& items) {
  auto* made = detail::export_tensor<versioned_tensor>(detail::to_export(items));
  made->version = {1, 0};
  made->flags = detail::has_mutable_items<X> ? 0 : detail::read_only_flag;
  return made;
}

/// A span of all the items of a dense, row-major tensor of T. Given a number of axes N, it gives a `tensor_span`, with
/// any strides. It takes the tensor over, and calls its deleter once the last span and expression have gone and the
/// device has finished. If it throws, the tensor stays the caller's.
template <class T, std::size_t N = 0>
detail::imported_t<T, N> from_dlpack(DLManagedTensor* managed) {
  return detail::take_tensor<T, N>(managed);
}

/// The same for DLPack 1.x. A read-only tensor needs a const T.
template <class T, std::same_as<versioned_tensor> Managed>
span<T> from_dlpack(Managed* managed) {
  return detail::take_tensor<T, 0>(managed);
}

template <class T, std::size_t N, std::same_as<versioned_tensor> Managed>
tensor_span<T, N> from_dlpack(Managed* managed) {
  return detail::take_tensor<T, N>(managed);
}

/// The same for a tensor that stays the caller's, so nothing waits when the span goes. Its memory must outlive the work
/// on it, which an allocator that is ordered on the same stream ensures.
template <class T, std::size_t N = 0>
detail::imported_t<T, N> borrow_dlpack(const DLTensor& tensor) {
  return detail::import_tensor<T, N>(tensor, {});
}

template <class T, std::size_t N = 0>
detail::imported_t<T, N> borrow_dlpack(const versioned_tensor& tensor) {
  detail::check_versioned<T>(tensor);
  return borrow_dlpack<T, N>(tensor.dl_tensor);
}

}  // namespace fuselage
