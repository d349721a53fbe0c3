// The extents of an array.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

namespace fuselage {

/// From the outermost axis on. The last is that of a row, whose items follow one another in a sequence.
template <std::size_t N>
struct shape {
  template <std::integral... X>
  requires(sizeof...(X) == N) constexpr shape(X... extent) : extents{static_cast<std::int64_t>(extent)...} {}
  constexpr explicit shape(const std::array<std::int64_t, N>& all) : extents(all) {}

  friend bool operator==(const shape&, const shape&) = default;

  std::array<std::int64_t, N> extents;
};
template <std::integral... X>
shape(X...) -> shape<sizeof...(X)>;

}  // namespace fuselage
