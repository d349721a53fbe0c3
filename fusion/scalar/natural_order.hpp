// The order of `fl::less` and `fl::greater`, as a comparison and as a radix sort's digits.
#pragma once

#include <cstdint>
#include <fuselage/detail/ordering.hpp>

#include "fusion/scalar/code.hpp"

namespace fuselage::detail::fusion {

/// One for each byte of its leaves.
std::uint32_t digits_of(const layout& key);

/// Inside a functor: 32-bit words, the least significant first, whose order as one number is the key's.
/// Its first `rising` leaves ascend in any case.
leaves radix_words(const layout& element, const leaves& key, bool descends, std::size_t rising);

}  // namespace fuselage::detail::fusion
