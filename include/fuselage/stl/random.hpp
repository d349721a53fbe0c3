// Random numbers for the host and for source functors. A traced functor draws with `fl::random::philox`.
#pragma once

#include <cmath>
#include <limits>

namespace fuselage::stl {
inline namespace random {

#include <fuselage/stl/detail/random_numbers.hpp>

}  // namespace random
}  // namespace fuselage::stl
