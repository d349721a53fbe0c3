// Facts about the scalar types.
#pragma once

#include <cstdint>
#include <fuselage/detail/scalar_type.hpp>

namespace fuselage::detail::fusion {

std::uint32_t size_of(type of);

/// As generated source spells it.
const char* spelling_of(type of);

constexpr bool is_float(type of) { return of >= type::f32; }
constexpr bool is_narrow(type of) { return of == type::f16 || of == type::bf16; }
constexpr bool is_signed(type of) { return of == type::i8 || of == type::i16 || of == type::i32 || of == type::i64; }

type unsigned_like(type of);

/// The low bytes of `bits` that a value of this type fills.
std::uint64_t truncated(type of, std::uint64_t bits);

/// An integer's bits, extended to 64 as its type asks.
std::uint64_t widened(type of, std::uint64_t bits);

/// Of a float type.
std::uint64_t infinity_bits(type of);

/// Whether an element is one bare number, and so needs no struct.
bool is_bare(const layout& element);

}  // namespace fuselage::detail::fusion
