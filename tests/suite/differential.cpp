// Random pipelines against a plain sequential evaluation.
// PIPELINES says how many of each type to try, FIRST_PIPELINE the seed of the first, and MOST_STAGES how long.
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "random_graph.hpp"

namespace {

unsigned setting(const char* name, unsigned usual) {
  const char* given = std::getenv(name);
  return given != nullptr ? std::stoul(given) : usual;
}

/// A tile is 256 threads with 1 to 16 items in a run, and a group is 32 tiles. A CPU's edges are powers of two.
std::int64_t size_near_an_edge(std::mt19937& bits, int largest_power) {
  return std::max<std::int64_t>(
      (std::int64_t{1} << bits() % (largest_power + 1)) * (bits() % 4 == 0 ? 3 : 1) + bits() % 3 - 1, 0);
}

/// Evaluates in one of several ways, alone or along with other outputs.
template <class T>
void check_outputs(const random_graph<T>& made, fl::vector<T>& source, std::mt19937& bits) {
  const auto& [side, side_items] = made.earlier[bits() % made.earlier.size()];
  const unsigned way = bits() % 6;
  CAPTURE(way);
  fl::vector<T> out(std::ssize(made.items) + 1);
  if (way == 0) {
    out = made.lazy;
  } else if (way == 1) {
    const auto [result, folded] = fl::eval(made.lazy, made.lazy | fl::reduce(T(0), fl::bit_xor));
    CHECK(folded.get() == std::accumulate(made.items.begin(), made.items.end(), T(0), std::bit_xor<>()));
    out = result;
  } else if (way == 2) {
    out = fl::span(out).subspan(0, (made.lazy | fl::store_prefix(out)).get());
  } else if (way == 3) {
    const auto [result, beside] = fl::eval(made.lazy, side);
    CHECK(first_difference(beside.to_host(), side_items) == -1);
    out = result;
  } else if (way == 4) {
    const auto steps = fl::zip(fl::cast<unsigned>(side | 1U), fl::cast<unsigned>(side));
    const auto [folded, result] = fl::eval(steps | fl::reduce(std::tuple{1U, 0U}, compose), made.lazy);
    std::tuple expected{1U, 0U};
    for (const unsigned item : side_items) expected = compose(expected, std::tuple{item | 1U, item});
    CHECK(folded.get() == expected);
    out = result;
  } else {
    fl::vector<T>& to = std::ssize(made.items) <= source.size() ? source : out;
    out = fl::span(to).subspan(0, (made.lazy | fl::store_prefix(to)).get());
  }
  REQUIRE(first_difference(out.to_host(), made.items) == -1);
}

}  // namespace

TEST_CASE_TEMPLATE("random pipelines match a sequential evaluation", T, std::uint8_t, std::uint16_t, unsigned,
                   std::uint64_t) {
  const unsigned first = setting("FIRST_PIPELINE", 0);
  for (unsigned seed = first; seed < first + setting("PIPELINES", 6); ++seed) {
    std::mt19937 sizes(seed * 8 + sizeof(T));
    for (const std::int64_t size : {std::int64_t{seed % 2}, size_near_an_edge(sizes, 12),
                                    size_near_an_edge(sizes, setting("LARGEST_POWER", 15)), std::int64_t{70'001}}) {
      std::vector<T> items(size);
      std::generate(items.begin(), items.end(), std::mt19937_64(seed));
      fl::vector<T> source(items);
      random_graph<T> made({source, items});
      std::mt19937 steps(seed * 8 + sizeof(T));
      for (unsigned left = 1 + steps() % setting("MOST_STAGES", 4); left > 0; --left) made.grow(steps);
      INFO("seed ", seed, ", ", size, " items, steps", made.history);
      check_outputs(made, source, steps);
    }
  }
}
