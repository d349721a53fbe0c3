// In Thrust, the tuples and most functors are libcu++'s, so programs mix the two libraries' names.
#pragma once

#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/std/iterator>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <fuselage/stl/core.hpp>

namespace cuda::std {

using ::std::get;

}  // namespace cuda::std

namespace thrust {

using ::cuda::std::get;

}  // namespace thrust

// These are traced as `stl`'s own are, so a sort by `greater` is still by radix.
namespace fuselage::stl::detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_TWIN(theirs, name) \
  template <class T>                \
  struct twin_of<theirs::name<T>> : std::type_identity<stl::name<T>> {};
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
FUSELAGE_TWIN(::cuda::std, plus) FUSELAGE_TWIN(::cuda::std, minus) FUSELAGE_TWIN(::cuda::std, negate)
FUSELAGE_TWIN(::cuda::std, multiplies) FUSELAGE_TWIN(::cuda::std, divides) FUSELAGE_TWIN(::cuda::std, modulus)
FUSELAGE_TWIN(::cuda::std, bit_and) FUSELAGE_TWIN(::cuda::std, bit_or) FUSELAGE_TWIN(::cuda::std, bit_xor)
FUSELAGE_TWIN(::cuda::std, bit_not) FUSELAGE_TWIN(::cuda::std, logical_and) FUSELAGE_TWIN(::cuda::std, logical_or)
FUSELAGE_TWIN(::cuda::std, logical_not) FUSELAGE_TWIN(::cuda::std, equal_to) FUSELAGE_TWIN(::cuda::std, not_equal_to)
FUSELAGE_TWIN(::cuda::std, less) FUSELAGE_TWIN(::cuda::std, less_equal) FUSELAGE_TWIN(::cuda::std, greater)
FUSELAGE_TWIN(::cuda::std, greater_equal) FUSELAGE_TWIN(::cuda, minimum) FUSELAGE_TWIN(::cuda, maximum)
// clang-format on
#undef FUSELAGE_TWIN

                                    template <>
                                    struct twin_of<::cuda::std::identity> : std::type_identity<stl::identity<>> {
};

}  // namespace fuselage::stl::detail
