// Random numbers for the host and for source functors. A traced functor draws with `fl::random::philox`.
#pragma once

#include <cmath>
#include <limits>

namespace fuselage::stl::inline random {

#include <fuselage/stl/detail/random_numbers.hpp>

}  // namespace fuselage::stl::inline random
