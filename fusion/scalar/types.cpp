#include "fusion/scalar/types.hpp"

#include <array>

namespace fuselage::detail::fusion {
namespace {

struct type_row {
  const char* spelling;
  std::uint32_t size;
};

constexpr std::array<type_row, 14> type_rows{{{"void", 0},
                                              {"bool", 1},
                                              {"i8", 1},
                                              {"u8", 1},
                                              {"i16", 2},
                                              {"u16", 2},
                                              {"int", 4},
                                              {"u32", 4},
                                              {"i64", 8},
                                              {"u64", 8},
                                              {"float", 4},
                                              {"double", 8},
                                              {"f16", 2},
                                              {"bf16", 2}}};

}  // namespace

std::uint32_t size_of(type of) { return type_rows[static_cast<std::size_t>(of)].size; }

const char* spelling_of(type of) { return type_rows[static_cast<std::size_t>(of)].spelling; }

type unsigned_like(type of) {
  const std::uint32_t size = size_of(of);
  return size == 1 ? type::u8 : size == 2 ? type::u16 : size == 4 ? type::u32 : type::u64;
}

std::uint64_t truncated(type of, std::uint64_t bits) {
  return size_of(of) == 8 ? bits : bits & ((std::uint64_t{1} << 8 * size_of(of)) - 1);
}

std::uint64_t widened(type of, std::uint64_t bits) {
  if (!is_signed(of)) return bits;
  const std::uint32_t spare = 64 - 8 * size_of(of);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare);
}

std::uint64_t infinity_bits(type of) {
  return of == type::f64 ? 0x7ff0ULL << 48 : of == type::f32 ? 0x7f80U << 16 : of == type::bf16 ? 0x7f80 : 0x7c00;
}

bool is_bare(const layout& element) {
  return element.fields.size() == 1 && element.size == size_of(element.fields[0].of);
}

}  // namespace fuselage::detail::fusion
