#include "fusion/skeletons/tuning.hpp"

#include <algorithm>
#include <array>
#include <fuselage/error.hpp>

namespace fuselage::detail::fusion {
namespace {

/// Whether fast math makes an instruction or two of it.
bool is_approximated(const statement& s) {
  constexpr std::array approximated{op::exp, op::exp2, op::log, op::log2, op::log10, op::sin, op::cos, op::divide};
  return s.of == type::f32 && std::find(approximated.begin(), approximated.end(), s.code) != approximated.end();
}

}  // namespace

std::uint32_t weight_of(const section& part, bool fast_math) {
  std::uint32_t weight = 0;
  for (const statement& s : part.statements) weight += fast_math && is_approximated(s) ? 1 : instructions_for(s.code);
  return weight;
}

std::uint32_t checked_blocks(std::int64_t blocks) {
  if (blocks > most_blocks) throw error("a kernel needs more than 2^31 blocks. Work on less at a time.");
  return std::max<std::int64_t>(blocks, 1);
}

std::uint32_t resident_at_most(std::uint32_t wanted, std::uint32_t block_threads, const target& on) {
  return std::min(wanted, on.processor_threads / block_threads);
}

}  // namespace fuselage::detail::fusion
