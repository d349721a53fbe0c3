// One call of an algorithm, in a form that Thrust and Fuselage can both make.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

/// The ranges of a call, side by side in one array, so that a stray write shows. Each has `size` items and room for
/// twice as many.
struct arena {
  enum range : std::uint8_t { a, b, naturals, flags, runs, places, rising, also_rising, out, more, ranges };

  arena(int size, unsigned seed);
  int start_of(int which) const { return which * (2 * size / 4 * 4 + 4); }

  int size;
  std::vector<int> items;
};

inline constexpr auto triple = [](auto x) { return 3 * x; };
inline constexpr auto triple_in_place = [](auto&& x) { x *= 3; };
inline constexpr auto odd = [](auto x) { return (x & 1) != 0; };
inline constexpr auto by_tens = [](auto x, auto y) { return (x + 200) / 10 < (y + 200) / 10; };
inline constexpr auto same_half = [](auto x, auto y) { return x / 2 == y / 2; };
/// Associative, with no commuting.
inline constexpr auto last_odd = [](auto x, auto y) { return (y & 1) * y + (1 - (y & 1)) * x; };

struct outcome {
  std::vector<std::int64_t> returned;  ///< An iterator stands as its place in the arena.
  std::vector<int> items;
};

struct trial {
  std::string name;
  std::function<outcome(const arena&)> run;
};

using trials = std::vector<trial>;

trials thrust_trials();
trials host_trials();
trials host_trials_with_policy();
trials device_trials();
trials device_trials_with_policy();
