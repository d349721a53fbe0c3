// What the suite's files share.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <fuselage/fuselage.hpp>
#include <limits>
#include <random>
#include <string>
#include <vector>

namespace fl = fuselage;

using ints = std::vector<int>;
using longs = std::vector<std::int64_t>;
using floats = std::vector<float>;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Around the ends of a packet, a warp, a tile, and a CPU's lane and task.
inline const longs awkward_sizes{0,    1,    2,    3,    5,    31,    32,    33,    63,     64,
                                 65,   127,  128,  129,  255,  257,   1023,  1024,  1025,   4095,
                                 4096, 4097, 8191, 8192, 8193, 16383, 16384, 16385, 100'003};

/// An expression, and what it should give.
template <class T>
struct twin {
  fl::expr<T> lazy;
  std::vector<T> items;
};

/// Equal bits, a NaN's sign and payload aside.
template <class T>
bool identical(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
  } else {
    return a == b;
  }
}

/// The first position at which the two differ, or -1.
template <class T>
std::int64_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end(), identical<T>);
  return in_a == a.end() && in_b == b.end() ? -1 : in_a - a.begin();
}

template <class T = int>
std::vector<T> random_items(std::int64_t size, int low = -100, int high = 100, unsigned seed = 1) {
  std::mt19937 bits(seed);
  std::uniform_int_distribution<int> draw(low, high);
  std::vector<T> items(size);
  std::generate(items.begin(), items.end(), [&] { return static_cast<T>(draw(bits)); });
  return items;
}

/// A number from the environment.
inline unsigned setting(const char* name, unsigned usual) {
  const char* given = std::getenv(name);
  return given != nullptr ? std::stoul(given) : usual;
}

/// The message of the `Error` that `action` throws.
template <class Error = fl::error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& thrown) {
    return thrown.what();
  }
  return "nothing was thrown";
}

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

#define CHECK_MENTIONS(text, part) CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(part))

template <class... X>
std::size_t kernel_count(const X&... x) {
  return fl::explain(x...).kernels().size();
}

/// Takes the error that `wait` would report from earlier tests.
inline void forget_errors() {
  message_of([] { fl::wait(); });
}

/// x -> ax + b, one after another: associative, with no commuting.
inline constexpr auto compose = [](auto f, auto g) {
  const auto [fa, fb] = f;
  const auto [ga, gb] = g;
  return std::tuple{fa * ga, fb * ga + gb};
};
