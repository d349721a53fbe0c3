// The inputs of the property test, which follow from a seed, and the form in which it compares results.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

/// Each call is built for the mixes of types that it names, or with -DALL_MIXES, for all of them.
enum mix : std::uint8_t { none = 0, signs = 1, reals = 2, wide = 4, narrow = 8, truncated = 16 };

#ifdef ALL_MIXES
inline constexpr bool all_mixes = true;
#else
inline constexpr bool all_mixes = false;
#endif

class sample {
 public:
  explicit sample(unsigned seed) : seed_(seed) {}

  bool has_nan() const { return seed_ % 3 == 0; }

  /// The length of the first or the second input. Short and empty ones are common.
  int size(unsigned which) const {
    auto bits = bits_for(which);
    constexpr std::array<unsigned, 8> limits{1, 2, 4, 8, 40, 300, 300, 20'000};
    const unsigned limit = limits[bits() % limits.size()];
    return static_cast<int>(bits() % limit);
  }

  /// Values that repeat, and that a wrong type would change. Their sums are exact, in any order.
  template <class T>
  std::vector<T> items(unsigned which, int count, bool allows_nan) const {
    auto bits = bits_for(which + 2);
    const unsigned spread = bits() % 2 == 0 ? 3 : 100;
    const unsigned rarity = 2U << bits() % 10;
    std::vector<T> made(count);
    for (T& x : made) {
      const int small = static_cast<int>(bits() % (2 * spread + 1) - spread);
      if constexpr (std::is_floating_point_v<T>) {
        constexpr T top = std::numeric_limits<T>::infinity();
        constexpr T nan = std::numeric_limits<T>::quiet_NaN();
        x = small == 0 && bits() % 2 == 0 ? T(-0.0) : T(small) / 4;
        if (allows_nan && has_nan() && bits() % rarity == 0) x = std::array{nan, -nan, nan, top, -top}[bits() % 5];
      } else if constexpr (sizeof(T) == 8) {
        x = small + (bits() % 4 == 0 ? T{1} << 33 : 0);
      } else {
        x = static_cast<T>(small);
      }
    }
    return made;
  }

  /// The same in ascending order, with NaN last.
  template <class T>
  std::vector<T> sorted(unsigned which, int count, bool allows_nan) const {
    std::vector<T> made = items<T>(which, count, allows_nan);
    const auto numbers_end = std::stable_partition(made.begin(), made.end(), [](T x) { return !std::isnan(x); });
    std::stable_sort(made.begin(), numbers_end);
    return made;
  }

 private:
  std::mt19937_64 bits_for(unsigned which) const { return std::mt19937_64(std::uint64_t{seed_} * 64 + which); }

  unsigned seed_;
};

/// The lengths of a call's two outputs.
using lengths = std::array<std::ptrdiff_t, 2>;

struct findings {
  lengths written{};
  std::vector<long double> numbers;  ///< What was returned, and then every range.
};

struct mixed_trial {
  std::string name;
  bool orders_nan;  ///< Whether it sorts or searches floats, so that a NaN leaves Thrust's result undefined.
  std::function<findings(const sample&, const lengths& room)> run;
};

using mixed_trials = std::vector<mixed_trial>;

mixed_trials thrust_mixed_trials();
mixed_trials host_mixed_trials();
mixed_trials device_mixed_trials();
