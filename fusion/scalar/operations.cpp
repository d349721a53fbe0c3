#include "fusion/scalar/operations.hpp"

#include <array>

namespace fuselage::detail {
namespace fusion {
namespace {

using u64 = std::uint64_t;

// clang-format off
constexpr std::array<operation_row, static_cast<std::size_t>(op::nothing)> rows{{
  {op::add, "add", {"{0} + {1}"}, {"fl::add({0}, {1})", "common/integers.hpp"}, true,
   [](u64 a, u64 b) -> u64 { return a + b; }, 0},
  {op::subtract, "subtract", {"{0} - {1}"}, {"fl::subtract({0}, {1})", "common/integers.hpp"}, false,
   [](u64 a, u64 b) -> u64 { return a - b; }, 0},
  {op::multiply, "multiply", {"{0} * {1}"}, {"fl::multiply({0}, {1})", "common/integers.hpp"}, true,
   [](u64 a, u64 b) -> u64 { return a * b; }, 1},
  {op::divide, "divide", {"{0} / {1}"}, {"fl::divide({0}, {1})", "common/integers.hpp"}, false, nullptr, 1},
  {op::remainder, "remainder", {"fl::remainder({0}, {1})", "common/integers.hpp"}},
  {op::negate, "negate", {"-({0})"}, {"fl::negate({0})", "common/integers.hpp"}},
  {op::divide_by, "divide_by", {"fl::divide_by({0}, {1}, {2})", "common/divider.hpp"}},
  {op::remainder_by, "remainder_by", {"fl::remainder_by({0}, {1}, {2})", "common/divider.hpp"}},
  {op::bit_and, "bit_and", {"{0} & {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a & b; }},
  {op::bit_or, "bit_or", {"{0} | {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a | b; }, 0},
  {op::bit_xor, "bit_xor", {"{0} ^ {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a ^ b; }, 0},
  {op::bit_not, "bit_not", {"~{0}"}},
  {op::shift_left, "shift_left", {"fl::shift_left({0}, {1})", "common/integers.hpp"}, {}, false, nullptr, 0},
  {op::shift_right, "shift_right", {"fl::shift_right({0}, {1})", "common/integers.hpp"}, {}, false, nullptr, 0},
  {op::equal, "equal", {"{0} == {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a == b; }},
  {op::not_equal, "not_equal", {"{0} != {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a != b; }},
  {op::less, "less", {"{0} < {1}"}},
  {op::less_equal, "less_equal", {"{0} <= {1}"}},
  {op::greater, "greater", {"{0} > {1}"}},
  {op::greater_equal, "greater_equal", {"{0} >= {1}"}},
  {op::logical_and, "logical_and", {"{0} & {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a & b; }, 1},
  {op::logical_or, "logical_or", {"{0} | {1}"}, {}, true, [](u64 a, u64 b) -> u64 { return a | b; }, 0},
  {op::logical_not, "logical_not", {"!{0}"}},
  {op::select, "select", {"{0} ? {1} : {2}"}},
  {op::checked_position, "checked_position", {"{0} ? {1} : -1"}},  // Where false, a check has already reported it.
  {op::cast, "cast", {"fl::convert<{type}>({0})", "common/convert.hpp"}, {"{type}({0})"}},
  {op::bit_cast, "bit_cast", {"fl::bit_cast<{type}>({0})", "common/types.hpp"}},
  {op::minimum, "minimum", {"fl::minimum({0}, {1})", "common/extremes.hpp"}, {"{0} < {1} ? {0} : {1}"}, true},
  {op::maximum, "maximum", {"fl::maximum({0}, {1})", "common/extremes.hpp"}, {"{0} < {1} ? {1} : {0}"}, true},
  {op::abs, "abs", {"{libm}fabs{f}({0})"}, {"fl::absolute({0})", "common/integers.hpp"}},
  {op::popcount, "popcount", {"fl::popcount({0})", "common/bits.hpp"}},
  {op::countl_zero, "countl_zero", {"fl::countl_zero({0})", "common/bits.hpp"}},
  {op::countr_zero, "countr_zero", {"fl::countr_zero({0})", "common/bits.hpp"}},
  {op::rotl, "rotl", {"fl::rotl({0}, {1})", "common/bits.hpp"}},
  {op::rotr, "rotr", {"fl::rotr({0}, {1})", "common/bits.hpp"}},
  {op::byteswap, "byteswap", {"fl::byteswap({0})", "common/bits.hpp"}},
  {op::bit_reverse, "bit_reverse", {"fl::bit_reverse({0})", "common/bits.hpp"}},
  {op::multiply_high, "multiply_high", {"fl::multiply_high({0}, {1})", "common/divider.hpp"}},
  {op::philox_low, "philox", {"fl::philox({0}, {1}, {2}).low", "common/philox.hpp"}},
  {op::philox_high, "philox", {"fl::philox({0}, {1}, {2}).high", "common/philox.hpp"}},
  {op::isnan, "isnan", {"{0} != {0}"}},
  {op::isinf, "isinf", {"{libm}isinf({0})"}},
  {op::isfinite, "isfinite", {"{libm}isfinite({0})"}},
  {op::signbit, "signbit", {"{libm}signbit({0})"}},
  {op::sqrt, "sqrt", {"{libm}sqrt{f}({0})"}},
  {op::rsqrt, "rsqrt", {"1 / {libm}sqrt{f}({0})"}},
  {op::cbrt, "cbrt", {"{libm}cbrt{f}({0})"}},
  {op::exp, "exp", {"{libm}exp{f}({0})"}},
  {op::exp2, "exp2", {"{libm}exp2{f}({0})"}},
  {op::expm1, "expm1", {"{libm}expm1{f}({0})"}},
  {op::log, "log", {"{libm}log{f}({0})"}},
  {op::log2, "log2", {"{libm}log2{f}({0})"}},
  {op::log10, "log10", {"{libm}log10{f}({0})"}},
  {op::log1p, "log1p", {"{libm}log1p{f}({0})"}},
  {op::logb, "logb", {"{libm}logb{f}({0})"}},
  {op::sin, "sin", {"{libm}sin{f}({0})"}},
  {op::cos, "cos", {"{libm}cos{f}({0})"}},
  {op::tan, "tan", {"{libm}tan{f}({0})"}},
  {op::asin, "asin", {"{libm}asin{f}({0})"}},
  {op::acos, "acos", {"{libm}acos{f}({0})"}},
  {op::atan, "atan", {"{libm}atan{f}({0})"}},
  {op::sinh, "sinh", {"{libm}sinh{f}({0})"}},
  {op::cosh, "cosh", {"{libm}cosh{f}({0})"}},
  {op::tanh, "tanh", {"{libm}tanh{f}({0})"}},
  {op::asinh, "asinh", {"{libm}asinh{f}({0})"}},
  {op::acosh, "acosh", {"{libm}acosh{f}({0})"}},
  {op::atanh, "atanh", {"{libm}atanh{f}({0})"}},
  {op::erf, "erf", {"{libm}erf{f}({0})"}},
  {op::erfc, "erfc", {"{libm}erfc{f}({0})"}},
  {op::tgamma, "tgamma", {"{libm}tgamma{f}({0})"}},
  {op::lgamma, "lgamma", {"{libm}lgamma{f}({0})"}},
  {op::floor, "floor", {"{libm}floor{f}({0})"}},
  {op::ceil, "ceil", {"{libm}ceil{f}({0})"}},
  {op::trunc, "trunc", {"{libm}trunc{f}({0})"}},
  {op::round, "round", {"{libm}round{f}({0})"}},
  {op::rint, "rint", {"{libm}rint{f}({0})"}},
  {op::nearbyint, "nearbyint", {"{libm}nearbyint{f}({0})"}},
  {op::pow, "pow", {"{libm}pow{f}({0}, {1})"}},
  {op::atan2, "atan2", {"{libm}atan2{f}({0}, {1})"}},
  {op::hypot, "hypot", {"{libm}hypot{f}({0}, {1})"}},
  {op::fmod, "fmod", {"{libm}fmod{f}({0}, {1})"}},
  {op::ieee_remainder, "ieee_remainder", {"{libm}remainder{f}({0}, {1})"}},
  {op::fmin, "fmin", {"fl::lower_number({0}, {1})", "common/extremes.hpp"}, {}, true},
  {op::fmax, "fmax", {"fl::higher_number({0}, {1})", "common/extremes.hpp"}, {}, true},
  {op::fdim, "fdim", {"{libm}fdim{f}({0}, {1})"}},
  {op::copysign, "copysign", {"{libm}copysign{f}({0}, {1})"}},
  {op::nextafter, "nextafter", {"{libm}nextafter{f}({0}, {1})"}},
  {op::ldexp, "ldexp", {"{libm}ldexp{f}({0}, {1})"}},
  {op::fma, "fma", {"{libm}fma{f}({0}, {1}, {2})"}},
}};
// clang-format on

constexpr bool rows_are_in_order() {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].code != static_cast<op>(i)) return false;
  }
  return true;
}
static_assert(rows_are_in_order());

}  // namespace

const operation_row& row_of(op computation) { return rows[static_cast<std::size_t>(computation)]; }

}  // namespace fusion

const char* name_of(op computation) { return fusion::row_of(computation).name; }

}  // namespace fuselage::detail
