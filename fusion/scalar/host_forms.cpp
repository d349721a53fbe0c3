// The host's forms of what kernels compute by parts of their own. Both use one text, and so give the same bits.
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <fuselage/half.hpp>
#include <fuselage/random.hpp>

#include "fusion/kernels/common/narrow.hpp"
#include "fusion/kernels/common/philox.hpp"

namespace fuselage {

std::uint16_t half::round(double x) { return parts::to_f16(x); }
std::uint16_t bfloat16::round(double x) { return parts::to_bf16(x); }
half::operator float() const { return parts::from_f16(bits_); }
bfloat16::operator float() const { return parts::from_bf16(bits_); }

std::array<std::uint64_t, 2> detail::host::philox(std::uint64_t low, std::uint64_t high, std::uint64_t key) {
  const parts::philox_block block = parts::philox(low, high, key);
  return {block.low, block.high};
}

void detail::check_distribution(bool is_valid, const char* wanted) {
  if (!is_valid) throw error(fmt::format("these parameters make no distribution. Give {}.", wanted));
}

}  // namespace fuselage
