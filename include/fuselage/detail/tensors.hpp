// A DLPack tensor, in terms that the library can take without DLPack's header.
#pragma once

#include <cstdint>
#include <functional>
#include <fuselage/detail/storage.hpp>
#include <span>

namespace fuselage::detail {

struct tensor_item {
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;

  bool operator==(const tensor_item&) const = default;
};

struct foreign_tensor {
  void* data;
  std::uint64_t byte_offset;
  int device_type;
  tensor_item item;
  int dimensions;
  const std::int64_t* shape;
  const std::int64_t* strides;  ///< May be null.
};

/// Calls `release` after the last use. If that is empty, the tensor stays the caller's.
/// With no `strides` it must be dense. Else it must have that many axes, whose strides are filled in, and the result is
/// its `range_of`.
view adopt_tensor(const foreign_tensor& tensor, const layout& element, tensor_item wanted,
                  const std::function<void()>& release, std::span<std::int64_t> strides = {});

}  // namespace fuselage::detail
