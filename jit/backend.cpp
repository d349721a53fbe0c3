#include "jit/backend.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <fuselage/error.hpp>

namespace fuselage::detail::jit {

void refuse_allocation(device where, std::size_t wanted, std::size_t free) {
  throw out_of_memory(
      fmt::format("{} cannot allocate {} bytes, and has {} bytes free. Free some vectors, or work on less at a time.",
                  where.name(), wanted, free));
}

void check_shared_bytes(device where, std::int64_t wanted, std::int64_t most) {
  if (wanted <= most) return;
  throw error(fmt::format("a kernel needs {} bytes of shared memory for each block, and {} has {}. Use smaller arrays.",
                          wanted, where.name(), most));
}

void set_argument(std::byte* arguments, const fusion::kernel& planned, fusion::argument_id id, std::uint64_t bits) {
  static_assert(std::endian::native == std::endian::little);
  if (id != fusion::none) std::memcpy(arguments + planned.arguments[id].offset, &bits, planned.arguments[id].size());
}

}  // namespace fuselage::detail::jit
