// Sorts, top_k and shuffle.
#include <array>
#include <map>
#include <numeric>
#include <tuple>

#include "checks.hpp"

namespace {

/// Around the end of a sort in one step, of a merge's tile, and of several tiles.
const longs sort_sizes{0, 1, 2, 33, 257, 5120, 5121, 8415, 8416, 16'385, 70'001};

template <class T>
std::vector<T> random_words(std::int64_t size, std::uint64_t mask = ~std::uint64_t{0}) {
  std::mt19937_64 bits(size);
  std::vector<T> items(size);
  for (T& item : items) {
    const std::uint64_t word = bits() & mask;
    std::memcpy(static_cast<void*>(&item), &word, sizeof item);
  }
  return items;
}

template <class T, class Before = std::less<>>
std::vector<T> stably_sorted(std::vector<T> items, const Before& before = {}) {
  std::stable_sort(items.begin(), items.end(), before);
  return items;
}

template <class T>
bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

using keyed = std::tuple<unsigned, int>;

std::vector<keyed> numbered_keys(std::int64_t size, unsigned mask) {
  std::vector<keyed> items;
  for (const unsigned key : random_words<unsigned>(size, mask)) items.emplace_back(key, items.size());
  return items;
}

constexpr auto first_part = [](auto key, auto) { return key; };
constexpr auto by_first = [](auto a, auto b) { return std::get<0>(a) < std::get<0>(b); };
constexpr auto by_low_bits = [](auto a, auto b) { return (a & 1023U) < (b & 1023U); };

template <class Action>
std::int64_t bytes_allocated_by(const Action& action) {
  const std::int64_t before = fl::counters().allocated_bytes;
  action();
  return fl::counters().allocated_bytes - before;
}

}  // namespace

TEST_CASE_TEMPLATE("integers are sorted", T, std::int8_t, std::uint16_t, int, std::uint64_t) {
  for (const std::int64_t size : sort_sizes) {
    CAPTURE(size);
    const std::vector<T> items = random_words<T>(size);
    CHECK(first_difference(fl::eval(fl::vector<T>(items) | fl::sort()).to_host(), stably_sorted(items)) == -1);
  }
}

TEST_CASE("a small sort tells the greatest key from the end of the items") {
  for (const std::int64_t size : {1, 31, 32, 33, 300}) {
    std::vector<keyed> items = numbered_keys(size, 1);
    for (keyed& item : items) std::get<0>(item) += ~1U;
    CHECK(fl::eval(fl::vector<keyed>(items) | fl::sort_by(first_part)).to_host() == stably_sorted(items, by_first));
  }
}

TEST_CASE_TEMPLATE("floats keep their bits, with NaN last and both zeros equal", T, fl::half, float, double) {
  constexpr bool descends = std::is_same_v<T, double>;
  for (const std::int64_t size : {300, 20'001}) {
    std::vector<T> items = random_words<T>(size);
    const floats special{0.0F, -0.0F, not_a_number, -not_a_number, infinity, -infinity};
    for (std::int64_t i = 0; i < size; i += 7) items[i] = T(special[i % 6]);
    const auto before = [](double a, double b) {
      return !std::isnan(a) && (std::isnan(b) || (descends ? a > b : a < b));
    };
    const auto order = std::get<descends>(std::tuple{fl::less, fl::greater});
    CHECK(same_bytes(fl::eval(fl::vector<T>(items) | fl::sort(order)).to_host(), stably_sorted(items, before)));
  }
}

TEST_CASE("tuples are sorted member by member") {
  using row = std::tuple<bool, std::int16_t, double, unsigned char>;
  std::vector<row> items;
  for (const int v : random_items(9000, -4000, 4000)) items.emplace_back(v % 2 == 0, v / 500, v % 7 * 0.5, v % 3);
  for (const std::size_t size : {9000, 1001}) {
    items.resize(size);
    CHECK(fl::eval(fl::vector<row>(items) | fl::sort(fl::greater)).to_host() == stably_sorted(items, std::greater<>()));
  }
}

TEST_CASE("a payload keeps its order among equal keys, whichever digits vary, in place or not") {
  for (const unsigned mask : {0U, 0x3U, 0x11000U, 0x10101U, 0x81818181U, 0xffffffffU}) {
    for (const std::int64_t size : {700, 33'333}) {
      CAPTURE(mask);
      const std::vector<keyed> items = numbered_keys(size, mask);
      const std::vector<keyed> expected = stably_sorted(items, by_first);
      fl::vector<unsigned> keys(size);
      fl::vector<int> values(size);
      fl::eval(fl::vector<keyed>(items) | fl::store(keys, values));
      const auto sorted = fl::zip(keys, values) | fl::sort_by(first_part);

      ints origins;
      for (const auto& [key, origin] : expected) origins.push_back(origin);
      CHECK(first_difference(fl::eval(sorted | fl::map([](auto, auto v) { return v; })).to_host(), origins) == -1);
      fl::eval(sorted | fl::store(keys, values));
      CHECK(first_difference(fl::eval(fl::zip(keys, values)).to_host(), expected) == -1);
    }
  }
}

TEST_CASE("outputs that hold the items between passes may lie anywhere, and their neighbours are left alone") {
  const std::vector<keyed> items = numbered_keys(20'001, ~0U);
  const std::vector<keyed> expected = stably_sorted(items, by_first);
  fl::vector<unsigned> keys(20'003);
  fl::vector<std::int16_t> values(20'003);
  const auto inner = [](auto& all) { return fl::span(all).subspan(1, 20'001); };
  fl::eval(fl::vector<keyed>(items) | fl::sort_by(first_part) | fl::store(inner(keys), inner(values)));
  CHECK(fl::eval(fl::zip(inner(keys), inner(values) + 0)).to_host() == expected);
  CHECK((keys[0] | keys[20'002] | values[0] | values[20'002]) == 0);

  fl::vector<int> x = fl::iota<int>(20'001);
  x += fl::vector<keyed>(items) | fl::sort_by(first_part) | fl::map([](auto, auto v) { return v; });
  CHECK(((x - fl::iota<int>(20'001) == inner(values)) | fl::all()).get());
}

TEST_CASE("any comparator sorts stably, in place or not") {
  for (const std::int64_t size : sort_sizes) {
    CAPTURE(size);
    const std::vector<unsigned> items = random_words<unsigned>(size);
    const std::vector<unsigned> expected = stably_sorted(items, by_low_bits);
    fl::vector<unsigned> x(items);
    CHECK(first_difference(fl::eval(x | fl::sort(by_low_bits)).to_host(), expected) == -1);
    x = x | fl::sort(by_low_bits);
    CHECK(first_difference(x.to_host(), expected) == -1);
  }
}

TEST_CASE("a comparator that is no order loses no item") {
  for (const std::int64_t size : {100, 70'001}) {
    for (const unsigned rarity : {1U, 0xfffU}) {
      const std::vector<unsigned> items = random_words<unsigned>(size);
      const auto erratic = [rarity](auto a, auto b) { return (a < b) != ((((a ^ b * 3U) >> 9) & rarity) == 0U); };
      const auto shuffled = fl::eval(fl::vector<unsigned>(items) | fl::sort(erratic)).to_host();
      CHECK(first_difference(stably_sorted(shuffled), stably_sorted(items)) == -1);
    }
  }
}

TEST_CASE("keys and comparators may be source functors, and read spans") {
  const ints items = random_items(9000, 0, 99);
  const ints ranks = random_items(100, 0, 9, 2);
  const fl::vector<int> x(items);
  const fl::vector<int> table(ranks);
  const auto rank = [s = fl::span(table)](auto v) { return s[v]; };
  CHECK(fl::eval(x | fl::sort_by(rank)).to_host() ==
        stably_sorted(items, [&](int a, int b) { return ranks[a] < ranks[b]; }));
  const auto by_tens = FUSELAGE_LAMBDA([](int a, int b) { return a / 10 > b / 10; });
  CHECK(fl::eval(x | fl::sort_by(rank, [=](auto a, auto b) { return by_tens(a * 5, b * 5); })).to_host() ==
        stably_sorted(items, [&](int a, int b) { return ranks[a] / 2 > ranks[b] / 2; }));
}

TEST_CASE("large items are sorted by their positions") {
  using record = std::pair<int, std::array<std::uint64_t, 32>>;
  std::vector<record> items;
  for (const int key : random_items(6000)) items.push_back({key, {items.size(), 1, items.size() * 3}});
  const fl::vector<record> x(items);
  CHECK(fl::eval(x | fl::sort_by(first_part)).to_host() == stably_sorted(items, by_first));
  CHECK(fl::eval(x | fl::sort(by_first)).to_host() == stably_sorted(items, by_first));
}

TEST_CASE("a sort takes maps in and out, and anything else through memory") {
  const ints items = random_items(12'000, -5000, 5000);
  const fl::vector<int> x(items);
  const auto fused = ((x * 3) | fl::sort()) + x;
  ints expected = stably_sorted(items);
  for (std::size_t i = 0; i < items.size(); ++i) expected[i] = expected[i] * 3 + items[i];
  CHECK(kernel_count(fused) == 1);
  CHECK(fl::explain(fused).kernels()[0].cut_reason().empty());
  CHECK(fl::eval(fused).to_host() == expected);

  const auto sorted = x | fl::sort();
  const auto [all, total] = fl::eval(sorted, sorted | fl::sum());
  CHECK(all.to_host() == stably_sorted(items));
  CHECK(total.get() == std::accumulate(items.begin(), items.end(), 0));
  CHECK(kernel_count(sorted, sorted | fl::sum()) == 2);
  CHECK_MENTIONS(fl::explain(sorted | fl::sum()).kernels()[1].cut_reason(), "feeds only maps");

  fl::vector<int> out(x.size());
  const auto kept = x | fl::filter([](auto v) { return v > 0; }) | fl::sort() | fl::store_prefix(out);
  expected = stably_sorted(items);
  std::erase_if(expected, [](int v) { return v <= 0; });
  CHECK(kernel_count(kept) == 2);
  CHECK(fl::span(out).subspan(0, kept.get()).to_host() == expected);
}

TEST_CASE("a consumer with effects runs once for each item") {
  const fl::vector<int> x(random_items(20'000, 0, 1 << 20));
  fl::vector<int> calls(1);
  fl::eval(x | fl::sort() | fl::for_each([s = fl::span(calls)](auto) { fl::atomic_add(s[0], 1); }));
  CHECK(calls[0] == 20'000);
}

TEST_CASE("a small sort is one launch, and a large one's scratch is one copy and a tenth") {
  fl::vector<int> small(random_items(4096));
  const std::int64_t before = fl::counters().launches;
  small = small | fl::sort();
  CHECK(fl::counters().launches - before == 1);

  fl::vector<int> x(random_words<int>(1 << 18));
  CHECK(bytes_allocated_by([&] { x = x | fl::sort(); }) <= x.size() * 4 * 11 / 10);
  fl::vector<float> halves(x.size());
  CHECK(bytes_allocated_by([&] { halves = (x | fl::sort()) * 0.5F; }) <= x.size() * 4 * 11 / 10);
  const ints sorted = x.to_host();
  CHECK(std::is_sorted(sorted.begin(), sorted.end()));
}

TEST_CASE("rows and segments are sorted each by itself") {
  const std::vector<unsigned> items = random_words<unsigned>(30'000);
  const fl::vector<unsigned> x(items);
  const auto in_parts = [&](const longs& offsets, const auto& before) {
    std::vector<unsigned> expected = items;
    for (std::size_t k = 0; k + 1 < offsets.size(); ++k)
      std::stable_sort(expected.begin() + offsets[k], expected.begin() + offsets[k + 1], before);
    return expected;
  };
  const auto descending = [](auto part) { return part | fl::sort(fl::greater); };
  const auto compared = [](auto part) { return part | fl::sort(by_low_bits); };
  for (const std::int64_t width : {1, 3, 1000, 2500, 15'000}) {
    CAPTURE(width);
    longs offsets;
    for (std::int64_t first = 0; first <= x.size(); first += width) offsets.push_back(first);
    CHECK(first_difference(fl::eval(x | fl::per_row(width, descending)).to_host(),
                           in_parts(offsets, std::greater<>())) == -1);
  }
  const longs offsets{0, 0, 5, 5, 9000, 29'999, 30'000};
  const fl::vector<std::int64_t> at(offsets);
  CHECK(first_difference(fl::eval(x | fl::per_segment(at, compared)).to_host(), in_parts(offsets, by_low_bits)) == -1);

  const auto weighted = [](auto row) { return ((row | fl::sort()) * fl::iota<int>(3)) | fl::sum(); };
  CHECK(fl::eval(fl::vector<int>{3, 1, 2, 9, 0, 9} | fl::per_row(3, weighted)).to_host() == longs{8, 27});
}

TEST_CASE("top_k gives the front of a stable sort") {
  for (const std::int64_t size : {0, 5, 50'001}) {
    const std::vector<keyed> items = numbered_keys(size, 0x3ff);
    for (const std::int64_t k : {0, 1, 100, 512, 513, 60'000}) {
      CAPTURE(k);
      std::vector<keyed> expected = stably_sorted(items, by_first);
      expected.resize(std::min(k, size));
      CHECK(fl::eval(fl::vector<keyed>(items) | fl::top_k(k, by_first)).to_host() == expected);
    }
  }
  CHECK_MENTIONS(message_of([] { return fl::iota(3) | fl::top_k(-1); }), "0 or more");
}

TEST_CASE("top_k of a filter finds the best anywhere, and sorts few") {
  floats items = random_items<float>(200'003, -100'000, 100'000);
  items[0] = not_a_number;
  items.back() = 1e6F;
  const fl::vector<float> x(items);
  for (const float least : {-1e9F, 99'000.0F, 999'999.0F}) {
    floats expected(items.begin() + 1, items.end());
    std::erase_if(expected, [&](float v) { return v < least; });
    expected = stably_sorted(expected, std::greater<>());
    expected.resize(std::min<std::size_t>(expected.size(), 10));
    const auto best = x | fl::filter([least](auto v) { return !(v < least); }) | fl::top_k(10);
    const floats found = fl::eval(best).to_host();
    CHECK(floats(found.begin(), found.begin() + std::ssize(expected)) == expected);
    CHECK(found.size() == std::min<std::size_t>(expected.size() + 1, 10));
  }
  CHECK(fl::explain(x | fl::top_k(10)).bytes_moved() < x.size() * 4 * 11 / 10);
}

TEST_CASE("top_k repeats no item, even by a comparator that is no order") {
  const fl::vector<int> x(fl::iota<int>(40'000));
  const ints found = stably_sorted((x | fl::top_k(300, [](auto a, auto b) { return (a ^ b) % 3 == 1; })).to_host());
  CHECK(found.size() == 300);
  CHECK(std::adjacent_find(found.begin(), found.end()) == found.end());
}

TEST_CASE("shuffle permutes, evenly and by its seed alone") {
  for (const std::int64_t size : {0, 1, 2, 255, 256, 257, 100'003}) {
    longs all(size);
    std::iota(all.begin(), all.end(), 0);
    const longs shuffled = fl::eval(fl::iota(size) | fl::shuffle(1)).to_host();
    CHECK(first_difference(stably_sorted(shuffled), all) == -1);
    CHECK(fl::eval(fl::iota(size + 9) | fl::filter([=](auto i) { return i < size; }) | fl::shuffle(1)).to_host() ==
          shuffled);
    CHECK((size < 10 || shuffled != fl::eval(fl::iota(size) | fl::shuffle(2)).to_host()));
  }

  // Pearson's test on the 24 orders of four items. By chance, 23 degrees of freedom pass 49.7 once in a thousand.
  std::map<longs, int> seen;
  for (int seed = 0; seed < 960; ++seed) ++seen[fl::eval(fl::iota(4) | fl::shuffle(seed)).to_host()];
  double deviation = 0;
  for (const auto& [order, times] : seen) deviation += (times - 40) * (times - 40) / 40.0;
  CHECK(seen.size() == 24);
  CHECK(deviation < 49.7);
}

TEST_CASE("a sort's positions are 64-bit" * doctest::test_suite("large")) {
  if (!fl::default_device().is_gpu()) return;
  const auto check = [](const auto& items, int values) {
    fl::vector x = fl::eval(items);
    const longs counts = (x | fl::histogram(values, 0, values)).to_host();
    x = x | fl::sort();
    CHECK((x | fl::adjacent(fl::greater) | fl::sum()).get() == 0);
    CHECK((x | fl::histogram(values, 0, values)).to_host() == counts);
    CHECK(std::accumulate(counts.begin(), counts.end(), std::int64_t{0}) == x.size());
  };
  check(fl::random::bits<std::uint8_t>((std::int64_t{1} << 32) + 12'345, 1), 1 << 8);
  check(fl::random::bits<std::uint16_t>((std::int64_t{1} << 30) + 77, 2), 1 << 16);
}

TEST_CASE_TEMPLATE("a long sort into two arrays is stable" * doctest::test_suite("large"), Key, unsigned,
                   std::uint64_t) {
  constexpr int size = (1 << 25) + 1001;
  const auto key_at = [](auto i) { return fl::cast<Key>(fl::cast<unsigned>(i) * 2654435761U >> 12); };
  fl::vector<Key> keys(size);
  fl::vector<int> places(size);
  fl::eval(fl::zip(fl::iota<int>(size) | fl::map(key_at), fl::iota<int>(size)) | fl::sort_by(first_part) |
           fl::store(keys, places));
  const auto front = fl::slice(0, size - 1);
  const auto back = fl::slice(1, size);
  const auto rises =
      (keys | front) < (keys | back) || ((keys | front) == (keys | back) && (places | front) < (places | back));
  CHECK((rises | fl::all()).get());
  CHECK(((keys == (places | fl::map(key_at)) && places >= 0 && places < size) | fl::all()).get());
}

TEST_CASE("sorts, merges and sets hold over thousands of tiles" * doctest::test_suite("large")) {
  const std::int64_t size = fl::default_device().is_gpu() ? 50'000'017 : 500'009;
  const auto key = [](auto i) { return i * 2654435761U % 1'000'003U; };
  const auto by_key = [key](auto a, auto b) { return key(a) < key(b); };
  const auto is_in_order = [=](auto a, auto b) { return by_key(a, b) || (!by_key(b, a) && a < b); };
  const fl::vector<unsigned> sorted = fl::iota<unsigned>(size) | fl::sort_by(key);
  CHECK((sorted | fl::adjacent(is_in_order) | fl::all()).get());
  CHECK((((fl::iota<unsigned>(size) | fl::sort(by_key)) == sorted) | fl::all()).get());

  const auto twos = fl::iota(size) * 2;
  CHECK(((fl::merge(twos, twos + 1) == fl::iota(2 * size)) | fl::all()).get());
  CHECK(((fl::set_intersection(twos, fl::iota(size) * 3) == fl::iota((size + 2) / 3) * 6) | fl::all()).get());
}
