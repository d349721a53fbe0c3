// `sliding`, `mean` and `variance`.
#include "models.hpp"

namespace {

template <class T, class Op>
std::vector<T> slid_on_host(const std::vector<T>& items, std::int64_t width, const Op& combine) {
  std::vector<T> windows;
  for (auto first = items.begin(); items.end() - first >= width; ++first)
    windows.push_back(std::accumulate(first + 1, first + width, *first, combine));
  return windows;
}

/// The two halves of a number stand for x -> ax + b. Composing does not commute.
constexpr auto compose_halves = [](auto f, auto g) {
  const auto scale = g >> 16 | 1U;
  return ((f >> 16 | 1U) * scale) << 16 | ((f * scale + g) & 0xffffU);
};

std::vector<unsigned> odd_scales(std::int64_t size) {
  std::vector<unsigned> items = random_items<unsigned>(size, 0, 1 << 30);
  for (unsigned& item : items) item |= 1U << 16;
  return items;
}

}  // namespace

TEST_CASE("a window of any width is folded in order") {
  for (const std::int64_t width : {1, 2, 14, 15, 16, 17, 30, 31, 32, 100, 1920, 1921, 5000}) {
    for (const std::int64_t size :
         {std::int64_t{0}, width - 1, width, width + 16, width < 999 ? 40'003 : width + 4001}) {
      INFO(size, " items, width ", width);
      const std::vector<unsigned> items = odd_scales(size);
      CHECK_SAME(fl::vector<unsigned>(items) | fl::sliding(width, compose_halves),
                 slid_on_host(items, width, compose_halves));
    }
  }
  CHECK_MENTIONS(message_of([] { fl::iota(3) | fl::sliding(0, fl::plus); }), "width is 0");
}

TEST_CASE("windows slide over a filter, over rows and down columns") {
  const std::vector<unsigned> items = odd_scales(6000);
  const fl::vector<unsigned> x(items);
  std::vector<unsigned> odd = items;
  std::erase_if(odd, [](unsigned v) { return v % 2 == 0; });
  for (const std::int64_t width : {20, 2500, 5999}) {
    CHECK_SAME(x | fl::filter([](auto v) { return v % 2 != 0; }) | fl::sliding(width, compose_halves),
               slid_on_host(odd, width, compose_halves));
  }

  const auto slide = [](auto row) { return row | fl::sliding(20, compose_halves); };
  const auto slid = [](const std::vector<unsigned>& row) { return slid_on_host(row, 20, compose_halves); };
  CHECK_SAME(x | fl::per_row(60, slide), for_segments(items, even_offsets(6000, 60), slid));
  CHECK((x | fl::per_row(10, slide)).size() == 0);
  CHECK_SAME(x | fl::reshape(fl::shape{60, 100}) | fl::along(0, slide) | fl::flatten(),
             transposed(for_segments(transposed(items, 100), even_offsets(6000, 60), slid), 41));
  CHECK_MENTIONS(message_of([&] { x | fl::per_segment(fl::iota(3), slide); }), "sliding cannot be used");
}

TEST_CASE("a large item leaves no trace in the windows after it") {
  floats items(5000, 0.25f);
  items[40] = 1e30f;
  const floats sums = (fl::vector<float>(items) | fl::sliding(100, fl::plus)).to_host();
  CHECK(sums[40] == 1e30f);
  CHECK(std::count(sums.begin(), sums.end(), 25.0f) == 4901 - 41);
}

TEST_CASE("a mean and a variance are accurate far from zero") {
  constexpr std::int64_t size = 300'000;
  const auto cycle = fl::iota(size) % 3 - 1;
  CHECK(((fl::cast<float>(cycle) + 1e7f) | fl::mean()).get() == 1e7f);
  CHECK(((fl::cast<float>(cycle) + 1e7f) | fl::variance()).get() == 2.0f / 3);
  CHECK(((cycle + 1e12) | fl::variance()).get() == doctest::Approx(2.0 / 3).epsilon(1e-4));
  CHECK((fl::full(size, std::numeric_limits<std::int64_t>::max()) | fl::mean()).get() == doctest::Approx(0x1p63));
  CHECK((fl::full(size, 0.1) | fl::variance()).get() == 0);
  CHECK(((cycle > 0) | fl::mean()).get() == 1.0 / 3);
}

TEST_CASE("the moments of few items, of none, and of each row or segment") {
  const fl::vector<int> x{2, 4, 4, 4, 5, 5, 7, 9};
  CHECK((x | fl::variance()).get() == 4);
  CHECK((x | fl::variance(1)).get() == 32.0 / 7);
  CHECK(std::isnan((x | fl::slice(0, 1) | fl::variance(1)).get()));
  CHECK(std::isnan((fl::vector<double>() | fl::mean()).get()));
  CHECK(std::isnan((fl::vector<double>() | fl::variance()).get()));
  CHECK(std::isnan((fl::vector<double>{1, std::numeric_limits<double>::infinity()} | fl::variance()).get()));
  CHECK((x | fl::filter([](auto v) { return v > 5; }) | fl::mean()).get() == 8);

  using doubles = std::vector<double>;
  const auto mean = [](auto row) { return row | fl::mean(); };
  const auto variance = [](auto row) { return row | fl::variance(); };
  const fl::vector<int> offsets{0, 2, 2, 8};
  CHECK((x | fl::per_row(4, mean)).to_host() == doubles{3.5, 6.5});
  CHECK((x | fl::per_row(4, variance)).to_host() == doubles{0.75, 2.75});
  CHECK((x | fl::reshape(fl::shape{2, 4}) | fl::along(0, variance) | fl::flatten()).to_host() ==
        doubles{2.25, 0.25, 2.25, 6.25});
  CHECK_SAME(x | fl::per_segment(offsets, mean), (doubles{3, std::nan(""), 34.0 / 6}));
  CHECK((x | fl::per_segment(offsets, variance)).to_host()[0] == 1);
}
