// Checks a tensor from another library, and keeps it until the work on it has finished.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fuselage/detail/tensors.hpp>
#include <fuselage/error.hpp>
#include <fuselage/stream.hpp>

namespace fuselage::detail {
namespace {

std::string name_of_item(tensor_item item) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return fmt::format("{}{}{}", item.code < kinds.size() ? kinds[item.code] : "unknown", item.bits,
                     item.lanes == 1 ? "" : fmt::format("x{}", item.lanes));
}

std::int64_t dense_length(const foreign_tensor& tensor) {
  const std::int64_t* const end = tensor.shape + std::max(tensor.dimensions, 0);
  if (std::find(tensor.shape, end, 0) != end) return 0;
  std::int64_t length = 1;
  for (int k = tensor.dimensions; k-- > 0;) {
    if (tensor.strides != nullptr && tensor.shape[k] != 1 && tensor.strides[k] != length)
      throw error("the tensor is strided or transposed. Make it contiguous first.");
    if (tensor.shape[k] < 0 || __builtin_mul_overflow(length, tensor.shape[k], &length))
      throw error(fmt::format("the tensor's extent {} is {}. Give a shape that memory can hold.", k, tensor.shape[k]));
  }
  return length;
}

}  // namespace

view adopt_tensor(const foreign_tensor& tensor, const layout& element, tensor_item wanted,
                  const std::function<void()>& release) {
  enum device_type { in_cpu = 1, in_cuda = 2, pinned = 3, managed = 13 };
  const bool is_on_host = tensor.device_type == in_cpu || tensor.device_type == pinned;
  if (!is_on_host && tensor.device_type != in_cuda && tensor.device_type != managed)
    throw error(fmt::format("the tensor's device type is {}. Move it to the CPU or a CUDA GPU.", tensor.device_type));
  if (tensor.item != wanted) {
    throw error(fmt::format("the tensor holds {}, and is imported as {}. Name its own type, and convert with fl::cast.",
                            name_of_item(tensor.item), name_of_item(wanted)));
  }
  view memory = borrow(element, static_cast<char*>(tensor.data) + tensor.byte_offset, dense_length(tensor));
  const device where = memory.owner->where;
  if (memory.length > 0 && !is_on_host && !where.is_gpu())
    throw error("the tensor is on a GPU that Fuselage cannot use. `fuselage doctor` says why.");
  if (memory.length == 0) return release(), memory;

  memory.owner->allocation = {memory.owner->data, [where, release](void*) {
                                try {
                                  const stream_scope all(nullptr);
                                  finish_work(where);
                                } catch (const error&) {
                                  // The driver has failed, and a later call reports it.
                                }
                                release();
                              }};
  return memory;
}

}  // namespace fuselage::detail
