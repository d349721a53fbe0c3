// Checks a tensor from another library, and keeps it until the work on it has finished.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fuselage/detail/axes.hpp>
#include <fuselage/detail/tensors.hpp>
#include <fuselage/error.hpp>
#include <fuselage/stream.hpp>

#include "jit/captures.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/devices.hpp"
#include "jit/pinned.hpp"

namespace fuselage::detail {
namespace {

std::string name_of_item(tensor_item item) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return fmt::format("{}{}{}", item.code < kinds.size() ? kinds[item.code] : "unknown", item.bits,
                     item.lanes == 1 ? "" : fmt::format("x{}", item.lanes));
}

strided_range strided_items(const foreign_tensor& tensor, std::span<std::int64_t> strides) {
  if (tensor.dimensions != std::ssize(strides)) {
    throw error(fmt::format("the tensor has {} dimensions, and is imported with {}. Name its own number.",
                            tensor.dimensions, strides.size()));
  }
  const per_axis extents(tensor.shape, strides.size());
  fill_dense_strides(extents, strides);
  if (tensor.strides != nullptr) std::copy_n(tensor.strides, strides.size(), strides.begin());
  return range_of(extents, strides);
}

std::int64_t dense_length(const foreign_tensor& tensor) {
  const std::int64_t* const end = tensor.shape + tensor.dimensions;
  if (std::find(tensor.shape, end, 0) != end) return 0;
  std::int64_t length = 1;
  for (int k = tensor.dimensions; k-- > 0;) {
    if (tensor.strides != nullptr && tensor.shape[k] != 1 && tensor.strides[k] != length)
      throw error(
          "the tensor is strided or transposed. Make it contiguous first, or import it with its number of dimensions: "
          "<T, N>.");
    if (tensor.shape[k] < 0 || __builtin_mul_overflow(length, tensor.shape[k], &length))
      throw error(fmt::format("the tensor's extent {} is {}. Give a shape that memory can hold.", k, tensor.shape[k]));
  }
  return length;
}

/// The producer may have work on the tensor under way on the default stream, also if it lies in pinned memory.
void follow_producer(const storage& items, std::size_t bytes) {
  if (items.home != nullptr) items.home->follow_default_stream();
  if (!items.is_pinned) return;
  const int ordinal = jit::cuda::locate(items.data).pinned_for.value_or(0);
  if (!jit::cuda::why_unusable(ordinal).empty()) return;
  const stream_scope all(nullptr);
  jit::backend& engine = *jit::state_of(gpu(ordinal)).engine;
  engine.follow_default_stream();
  jit::track_pinned_use(engine, items.data, bytes, true);
}

/// Gives a tensor back to its producer, once no work can touch it.
struct tensor_return {
  void operator()(void* first) const {
    if (jit::may_be_capturing() && jit::keep_for_graph(first, bytes, [self = *this, first] { self(first); })) return;
    try {
      const stream_scope all(nullptr);
      if (is_pinned) jit::await_pinned_uses(*jit::state_of(cpu()).engine, first, bytes, true);
      if (home == nullptr || !home->is_reset()) jit::state_of(where).errors.wait();
    } catch (const error&) {
      // The driver has failed, and a later call reports it.
    }
    const jit::cuda::relaxed_capture_mode relaxed;  // The deleter may call cudaFree.
    release();
  }

  device where;
  const jit::backend* home;
  bool is_pinned;
  std::size_t bytes;
  std::function<void()> release;
};

}  // namespace

view adopt_tensor(const foreign_tensor& tensor, const layout& element, tensor_item wanted,
                  const std::function<void()>& release, std::span<std::int64_t> strides) {
  jit::release_graph_memory();
  enum device_type { in_cpu = 1, in_cuda = 2, pinned = 3, managed = 13 };
  const bool is_on_host = tensor.device_type == in_cpu || tensor.device_type == pinned;
  if (!is_on_host && tensor.device_type != in_cuda && tensor.device_type != managed)
    throw error(fmt::format("the tensor's device type is {}. Move it to the CPU or a CUDA GPU.", tensor.device_type));
  if (tensor.item != wanted) {
    throw error(fmt::format("the tensor holds {}, and is imported as {}. Name its own type, and convert with fl::cast.",
                            name_of_item(tensor.item), name_of_item(wanted)));
  }
  if (tensor.dimensions < 0 || (tensor.dimensions > 0 && tensor.shape == nullptr))
    throw error(fmt::format("the tensor has no shape for its {} dimensions. Give it one.", tensor.dimensions));
  const strided_range range = strides.empty() ? strided_range{0, dense_length(tensor)} : strided_items(tensor, strides);
  const char* lowest = static_cast<char*>(tensor.data);
  if (lowest != nullptr) lowest = lowest + tensor.byte_offset - range.first * element.size;
  note_raw_pointer(lowest);
  view memory = borrow(element, lowest, range.length);
  storage& items = *memory.owner;
  if (memory.length > 0 && !is_on_host && !items.where.is_gpu())
    throw error("the tensor is on a GPU that Fuselage cannot use. `fuselage doctor` says why.");

  const std::size_t bytes = memory.length * element.size;
  follow_producer(items, bytes);
  if (!release) return memory;
  if (bytes == 0) return release(), memory;
  items.allocation = {items.data, tensor_return{items.where, items.home, items.is_pinned, bytes, release}};
  return memory;
}

}  // namespace fuselage::detail
