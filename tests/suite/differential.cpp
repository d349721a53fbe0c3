// Random pipelines against a plain sequential evaluation.
// PIPELINES says how many of each type to try, and FIRST_PIPELINE the seed of the first.
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "checks.hpp"

namespace {

/// A pipeline, and what it should give. All arithmetic wraps.
template <class T>
class twin {
 public:
  twin(fl::expr<T> source, std::vector<T> expected) : lazy(std::move(source)), items(std::move(expected)) {}

  void grow(std::mt19937& bits) {
    const unsigned choice = bits() % 17;
    const auto k = static_cast<T>(2 + bits() % 7);
    history += " " + std::to_string(choice);
    choice < 6 ? grow_scans(choice, k) : choice < 12 ? grow_filters(choice, k) : grow_views(choice, k);
  }

  fl::expr<T> lazy;
  std::vector<T> items;
  std::string history;

 private:
  static constexpr auto add = [](auto a, auto b) { return fl::cast<T>(a + b); };

  template <class Next>
  void become(const Next& next) {
    lazy = fl::cast<T>(next);
  }

  /// Replaces each item by the sum of its run so far. `is_head` is given a position.
  template <class IsHead>
  void sum_runs(const IsHead& is_head) {
    const std::vector<T> before = items;
    for (std::size_t i = 1; i < items.size(); ++i)
      items[i] = is_head(before, i) ? items[i] : add(items[i - 1], items[i]);
  }

  void grow_scans(unsigned choice, T k) {
    const auto high = [](auto v) { return v >> (8 * sizeof(T) - 2); };
    if (choice == 0) {
      become(lazy * 157U + k);
      for (T& item : items) item = item * 157U + k;
    } else if (choice == 1) {
      become(lazy | fl::exclusive_scan(k, add));
      T total = k;
      for (T& item : items) total += std::exchange(item, total);
    } else if (choice == 2) {
      become(fl::zip(lazy | 1U, lazy + 0U) | fl::scan(compose) | fl::map([](auto, auto b) { return b; }));
      for (std::size_t i = 1; i < items.size(); ++i) items[i] += items[i - 1] * (items[i] | 1U);
    } else if (choice == 3) {
      become((lazy | fl::scan(fl::maximum)) - lazy);
      T peak = 0;
      for (T& item : items) peak = std::max(peak, item), item = peak - item;
    } else if (choice == 4) {
      become(lazy | fl::scan_by_key(lazy | fl::map(high), add));
      sum_runs([&](const auto& x, std::size_t i) { return high(x[i]) != high(x[i - 1]); });
    } else {
      become(lazy ^ (lazy | fl::reduce(k, add)));
      const T total = std::accumulate(items.begin(), items.end(), k, add);
      for (T& item : items) item ^= total;
    }
  }

  void grow_filters(unsigned choice, T k) {
    if (choice <= 7) {
      const auto keeps = [k, rare = choice == 7](auto v) { return (v % k == 0) == rare; };
      become(lazy | fl::filter(keeps));
      std::erase_if(items, [&](T v) { return !keeps(v); });
    } else if (choice == 8) {
      const auto alike = [](auto a, auto b) { return a % 3U == b % 3U; };
      become(lazy | fl::unique(alike));
      items.erase(std::unique(items.begin(), items.end(), alike), items.end());
    } else if (choice == 9) {
      become(lazy | fl::adjacent([](auto previous, auto item) { return item * 3U - previous; }));
      for (std::size_t i = 0; i + 1 < items.size(); ++i) items[i] = items[i + 1] * 3U - items[i];
      if (!items.empty()) items.pop_back();
    } else if (choice == 10) {
      become(lazy | fl::reduce_by_key(lazy % 3U, add) | fl::map(fl::bit_xor));
      const std::vector<T> before = items;
      sum_runs([](const auto& x, std::size_t i) { return x[i] % 3 != x[i - 1] % 3; });
      std::vector<T> groups;
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (i + 1 == items.size() || before[i] % 3 != before[i + 1] % 3) groups.push_back(items[i] ^ before[i] % 3);
      }
      items = groups;
    } else {
      become(lazy | fl::enumerate() | fl::map([](auto i, auto v) { return fl::cast<T>(i) + v; }));
      for (std::size_t i = 0; i < items.size(); ++i) items[i] += i;
    }
  }

  void grow_views(unsigned choice, T k) {
    const std::int64_t size = std::ssize(items);
    const auto running = [](auto row) { return row | fl::scan(add); };
    if (choice == 12) {
      become(lazy | fl::reverse());
      std::reverse(items.begin(), items.end());
    } else if (choice == 13) {
      lazy = fl::eval(lazy);
    } else if (choice == 14) {
      become(lazy + fl::iota<T>(size));
      for (std::int64_t i = 0; i < size; ++i) items[i] += i;
    } else if (choice == 15) {
      const std::int64_t width = k * k * k;
      items.resize(size / width * width);
      become(lazy | fl::slice(0, std::ssize(items)) | fl::per_row(width, running));
      sum_runs([&](const auto&, std::size_t i) { return i % width == 0; });
    } else {
      const longs offsets{0, size / 7, size / 7, size / 2, size};
      become(lazy | fl::per_segment(fl::vector<std::int64_t>(offsets), running));
      sum_runs([&](const auto&, std::size_t i) { return std::count(offsets.begin(), offsets.end(), i) > 0; });
    }
  }
};

unsigned setting(const char* name, unsigned usual) {
  const char* given = std::getenv(name);
  return given != nullptr ? std::stoul(given) : usual;
}

/// A tile is 256 threads with 1 to 16 items in a run, and a group is 32 tiles. A CPU's edges are powers of two.
std::int64_t size_near_an_edge(std::mt19937& bits, int largest_power) {
  return std::max<std::int64_t>(
      (std::int64_t{1} << bits() % (largest_power + 1)) * (bits() % 4 == 0 ? 3 : 1) + bits() % 3 - 1, 0);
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
      twin<T> made(fl::vector<T>(items), items);
      std::mt19937 steps(seed * 8 + sizeof(T));
      for (unsigned left = 1 + steps() % 4; left > 0; --left) made.grow(steps);
      INFO("seed ", seed, ", ", size, " items, steps", made.history);

      const T total = std::accumulate(made.items.begin(), made.items.end(), T(0), std::bit_xor<>());
      const auto reduced = made.lazy | fl::reduce(T(0), fl::bit_xor);
      fl::vector<T> out(size);
      if (seed % 3 == 0) {
        out = made.lazy;
      } else if (seed % 3 == 1) {
        const auto [result, folded] = fl::eval(made.lazy, reduced);
        CHECK(folded.get() == total);
        out = result;
      } else {
        out = fl::span(out).subspan(0, (made.lazy | fl::store_prefix(out)).get());
      }
      REQUIRE(first_difference(out.to_host(), made.items) == -1);
    }
  }
}
