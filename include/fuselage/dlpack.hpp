// Sharing memory with PyTorch, CuPy, NumPy and others, with no copy. This header alone needs DLPack's, 0.6 or later.
#pragma once

#include <dlpack/dlpack.h>

#include <concepts>
#include <fuselage/complex.hpp>
#include <fuselage/detail/tensors.hpp>
#include <fuselage/error.hpp>
#include <fuselage/span.hpp>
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
template <class Managed, class T>
Managed* export_tensor(const span<const T>& items) {
  struct exported {
    Managed tensor;
    std::int64_t size;
    std::int64_t stride;
    std::shared_ptr<void> allocation;
  };
  const view memory = access::memory(items);
  await_contents(*layout_of<T>(), memory);

  constexpr tensor_item item = tensor_item_of<T>();
  const DLDevice where = items.where().is_gpu() ? DLDevice{kDLCUDA, items.where().ordinal()} : DLDevice{kDLCPU, 0};
  void* const data = items.empty() ? nullptr : memory.address(*layout_of<T>());
  auto* made = new exported{{}, items.size(), 1, memory.current().allocation};
  made->tensor.dl_tensor = {data, where, 1, {item.code, item.bits, item.lanes}, &made->size, &made->stride, 0};
  made->tensor.manager_ctx = made;
  made->tensor.deleter = [](Managed* self) { delete static_cast<exported*>(self->manager_ctx); };
  return &made->tensor;
}

template <class T>
span<T> import_tensor(const DLTensor& given, const std::function<void()>& release) {
  using item = std::remove_const_t<T>;
  const foreign_tensor tensor{given.data,
                              given.byte_offset,
                              given.device.device_type,
                              {given.dtype.code, given.dtype.bits, given.dtype.lanes},
                              given.ndim,
                              given.shape,
                              given.strides};
  return access::wrap<span<T>>(adopt_tensor(tensor, *layout_of<item>(), tensor_item_of<item>(), release));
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

template <class T, class Managed>
span<T> take_tensor(Managed* managed) {
  return import_tensor<T>(managed->dl_tensor, [managed, deleter = managed->deleter] {
    if (deleter != nullptr) deleter(managed);
  });
}

template <class X>
using item_in = typename std::remove_cvref_t<X>::value_type;

template <class X>
inline constexpr bool has_mutable_items = std::is_convertible_v<std::remove_reference_t<X>&, span<item_in<X>>>;

}  // namespace detail

/// A tensor of one dimension over a vector's or span's memory, which it keeps alive until its deleter is called.
/// It waits, so the items are ready for any stream, and throws if they come from an evaluation that failed.
template <class X>
DLManagedTensor* to_dlpack(X&& items) {
  static_assert(detail::has_mutable_items<X>,
                "fuselage: a DLManagedTensor cannot be marked read-only. Export const items with to_dlpack_versioned.");
  return detail::export_tensor<DLManagedTensor, detail::item_in<X>>(items);
}

/// The same in the form of DLPack 1.x. It is read-only if the items are const.
template <class X>
versioned_tensor* to_dlpack_versioned(X&& items) {
  auto* made = detail::export_tensor<versioned_tensor, detail::item_in<X>>(items);
  made->version = {1, 0};
  made->flags = detail::has_mutable_items<X> ? 0 : detail::read_only_flag;
  return made;
}

/// All the items of a dense, row-major tensor of T. It takes the tensor over, and calls its deleter once the last span
/// and expression have gone and the device has finished. If it throws, the tensor stays the caller's.
template <class T>
span<T> from_dlpack(DLManagedTensor* managed) {
  if (managed == nullptr) throw error("from_dlpack is given a null pointer. Give it a DLManagedTensor.");
  return detail::take_tensor<T>(managed);
}

/// The same for DLPack 1.x. A read-only tensor needs a const T.
template <class T, std::same_as<versioned_tensor> Managed>
span<T> from_dlpack(Managed* managed) {
  if (managed == nullptr) throw error("from_dlpack is given a null pointer. Give it a DLManagedTensorVersioned.");
  detail::check_versioned<T>(*managed);
  return detail::take_tensor<T>(managed);
}

/// The same for a tensor that stays the caller's, so nothing waits when the span goes. Its memory must outlive the work
/// on it, which an allocator that is ordered on the same stream ensures.
template <class T>
span<T> borrow_dlpack(const DLTensor& tensor) {
  return detail::import_tensor<T>(tensor, {});
}

template <class T>
span<T> borrow_dlpack(const versioned_tensor& tensor) {
  detail::check_versioned<T>(tensor);
  return borrow_dlpack<T>(tensor.dl_tensor);
}

}  // namespace fuselage
