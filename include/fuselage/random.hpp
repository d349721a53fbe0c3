// Random sequences. An item depends on the seed and its position alone, so they take no memory and fuse like `iota`.
// Sequences with one seed come from the same bits: give independent ones different seeds.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <fuselage/control.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>
#include <limits>
#include <numbers>

namespace fuselage {

namespace detail {

namespace host {

std::array<std::uint64_t, 2> philox(std::uint64_t low, std::uint64_t high, std::uint64_t key);

}  // namespace host

void check_distribution(bool is_valid, const char* wanted);

using traced_word = val<std::uint64_t>;

inline traced_word high_product(const traced_word& a, const traced_word& b) {
  return traced_word(from_id{trace_op(op::multiply_high, type::u64, leaf_access::read(a), leaf_access::read(b))});
}

}  // namespace detail

namespace random {

/// Philox4x32-10: 128 random bits for a 128-bit counter and a key, each with its low half first.
/// It takes host numbers or traced values, so a functor can draw as often as it needs.
template <detail::leaf Low, detail::leaf High, detail::leaf Key>
auto philox(const Low& counter_low, const High& counter_high, const Key& key) {
  using namespace detail;
  if constexpr (is_val<Low> || is_val<High> || is_val<Key>) {
    const std::array ids{value_as<std::uint64_t>(counter_low), value_as<std::uint64_t>(counter_high),
                         value_as<std::uint64_t>(key)};
    const auto part = [&](op which) {
      return traced_word(from_id{trace_op(which, type::u64, ids[0], ids[1], ids[2])});
    };
    return std::array{part(op::philox_low), part(op::philox_high)};
  } else {
    return host::philox(counter_low, counter_high, key);
  }
}

}  // namespace random

namespace detail {

template <class Word>
val<Word> random_word(const val<std::int64_t>& number, std::uint64_t seed);

/// Two neighbouring words of a seed's stream, whose blocks have the counters 0, 1, 2 and so on.
template <class Word>
std::array<val<Word>, 2> random_pair(const val<std::int64_t>& number, std::uint64_t seed) {
  if constexpr (sizeof(Word) == 8) {
    return random::philox(number, literal(0), seed);
  } else {
    const traced_word both = random_word<std::uint64_t>(number, seed);
    return {both, both >> literal(32)};
  }
}

template <class Word>
val<Word> random_word(const val<std::int64_t>& number, std::uint64_t seed) {
  const auto [even, odd] = random_pair<Word>(number >> literal(1), seed);
  return select(val<bool>(number & literal(1)), odd, even);
}

template <class T>
using word_for = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// The type that a float's draws are worked out in.
template <class T>
using real_for = std::conditional_t<narrow<T>, float, T>;

/// A multiple of T's epsilon / 2, from 0 up to 1.
template <floating T>
val<real_for<T>> random_fraction(const val<std::int64_t>& position, std::uint64_t seed) {
  constexpr int digits = std::numeric_limits<T>::digits;
  const val<real_for<T>> whole = random_word<word_for<T>>(position, seed) >> literal(8 * sizeof(word_for<T>) - digits);
  return whole * literal(1 / static_cast<real_for<T>>(std::uint64_t{1} << digits));
}

/// From 0 to `most`. Twice as many bits are drawn as T has, so no value's chance is off by more than 2^-32 of itself.
template <class T>
traced_word random_up_to(const val<std::int64_t>& position, std::uint64_t seed, const traced_word& most) {
  const traced_word count = most + literal(1U);
  if constexpr (sizeof(T) < 8) {
    return high_product(random_word<std::uint64_t>(position, seed), count);
  } else {
    const auto [low, high] = random::philox(position, literal(0), seed);
    const traced_word middle = high * count;
    return select(count == literal(0U), high, high_product(high, count) + (middle + high_product(low, count) < middle));
  }
}

/// Box and Muller's method: two neighbouring items share a radius and an angle.
template <class T>
val<T> random_normal(const val<std::int64_t>& position, std::uint64_t seed) {
  constexpr T unit = sizeof(T) == 8 ? 0x1p-64 : 0x1p-32;
  const auto [first, second] = random_pair<word_for<T>>(position >> literal(1), seed);
  const val<T> fraction = val<T>(first) * literal(unit) + literal(unit / 2);
  const val<std::make_signed_t<word_for<T>>> turn = second;
  const val<T> angle = turn * literal(2 * std::numbers::pi_v<T> * unit);
  const val<T> radius = fuselage::sqrt(fuselage::abs(fuselage::log(fraction)) * literal(2));
  return radius * select(val<bool>(position & literal(1)), fuselage::sin(angle), fuselage::cos(angle));
}

}  // namespace detail

namespace random {

/// Raw bits. The 32-bit words are those of `philox(0, 0, seed)`, `philox(1, 0, seed)` and so on, lowest first.
template <detail::host::word T = std::uint32_t>
expr<T> bits(std::int64_t size, std::uint64_t seed) {
  return detail::tabulate<T>(
      "random", size, [&](const auto& position) { return detail::random_word<detail::word_for<T>>(position, seed); });
}

/// Floats from `low` up to `high`, or integers from `low` to `high` with both included.
template <detail::number T>
expr<T> uniform(std::int64_t size, std::uint64_t seed, T low, T high) {
  using namespace detail;
  if constexpr (floating<T>) {
    const auto first = static_cast<real_for<T>>(low);
    const auto range = high - first;
    check_distribution(range > 0 && std::isfinite(range), "low < high, a finite distance apart");
    return tabulate<T>("random", size, [&](const auto& position) {
      const val<T> drawn = first + range * random_fraction<T>(position, seed);
      return select(drawn < high, drawn, low);  // Rounding may reach `high`.
    });
  } else {
    check_distribution(low <= high, "low <= high");
    const auto first = static_cast<std::uint64_t>(+low);
    return tabulate<T>("random", size, [&](const auto& position) {
      return first + random_up_to<T>(position, seed, static_cast<std::uint64_t>(+high) - first);
    });
  }
}

/// Floats from 0 up to 1, or all the values of an integer type or of bool.
template <detail::number T>
expr<T> uniform(std::int64_t size, std::uint64_t seed) {
  using namespace detail;
  if constexpr (floating<T>) {
    return tabulate<T>("random", size, [&](const auto& position) { return random_fraction<T>(position, seed); });
  } else if constexpr (std::is_same_v<T, bool>) {
    return bits<int>(size, seed) < literal(0);
  } else {
    return bits<T>(size, seed);
  }
}

/// With mean 0 and standard deviation 1.
template <detail::floating T>
expr<T> normal(std::int64_t size, std::uint64_t seed) {
  return detail::tabulate<T>(
      "random", size, [&](const auto& position) { return detail::random_normal<detail::real_for<T>>(position, seed); });
}

template <detail::floating T>
expr<T> normal(std::int64_t size, std::uint64_t seed, T mean, T deviation) {
  detail::check_distribution(fuselage::isfinite(mean) && fuselage::isfinite(deviation) && deviation >= 0,
                             "a finite mean, and a finite deviation of 0 or more");
  return detail::tabulate<T>("random", size, [&](const auto& position) {
    return mean + deviation * detail::random_normal<detail::real_for<T>>(position, seed);
  });
}

}  // namespace random
}  // namespace fuselage
