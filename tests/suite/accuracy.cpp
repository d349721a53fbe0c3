// Long float sums do not stall, and 16-bit floats add as floats.
#include "checks.hpp"

namespace {

constexpr std::int64_t many_items = 100'000'000;

/// Items that round in different ways against a growing total. Each is an argument, so they share their kernels.
const floats like_items{1, 0.1F, 1.0F / 3, 1.3422F};

void check_total(double got, double item, std::int64_t count = many_items) {
  CHECK(std::abs(got / (item * static_cast<double>(count)) - 1) < 1e-5);
}

}  // namespace

TEST_CASE("a sum of 10^8 like floats is within 10^-5, by any stage" * doctest::test_suite("large")) {
  const auto add_pairs = [](auto a, auto b) {
    return std::tuple{std::get<0>(a) + std::get<0>(b), std::get<1>(a)};  // It does not commute.
  };
  const auto first = fl::map([](auto total, auto) { return total; });
  const auto second = fl::map([](auto, auto total) { return total; });
  const auto total_of = [](auto part) { return part | fl::sum(); };
  const fl::vector<std::int64_t> offsets{0, many_items};
  fl::vector<float> x(many_items);
  for (const float item : like_items) {
    CAPTURE(item);
    x = fl::full(many_items, item);
    const auto same = fl::full(many_items, 0);
    const auto [plain, ordered, opaque] =
        fl::eval(x | fl::sum(), fl::zip(x, same) | fl::reduce(add_pairs) | first,
                 x | fl::reduce(FUSELAGE_LAMBDA([](float a, float b) { return a + b; })));
    check_total(plain.get(), item);
    check_total(ordered.get(), item);
    check_total(opaque.get(), item);
    check_total((x | fl::scan(fl::plus) | fl::max()).get(), item);
    check_total((x | fl::reduce_by_key(same, fl::plus) | second | fl::max()).get(), item);
    check_total((x | fl::per_row(many_items, total_of)).to_host()[0], item);
    check_total((x | fl::per_row(8000, total_of) | fl::max()).get(), item, 8000);
    check_total((x | fl::per_segment(offsets, total_of)).to_host()[0], item);
    // These many groups lie in shared memory several times, once, and not at all.
    for (const int groups : {1, 10'000, 100'000})
      check_total((x | fl::reduce_by_index(same, groups, 0.0F, fl::plus)).to_host()[0], item);
  }
}

TEST_CASE("a running sum of large elements is as accurate" * doctest::test_suite("large")) {
  using wide = std::array<float, 24>;
  const auto add_all = [](auto a, const auto& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  constexpr std::int64_t count = 20'000'000;
  wide item{};
  for (std::size_t k = 0; k < item.size(); ++k) item[k] = like_items[k % like_items.size()] * float(1 + (k >> 2));
  const wide total = (fl::full(count, item) | fl::scan(add_all) | fl::reduce([](auto, auto b) { return b; })).get();
  for (std::size_t k = 0; k < item.size(); ++k) check_total(total[k], item[k], count);
}

TEST_CASE_TEMPLATE("16-bit floats add as floats, and keep their type", T, fl::half, fl::bfloat16) {
  constexpr int count = 6000;
  const fl::vector<T> ones(count, T(1));
  const auto same = fl::full(count, 0);
  const auto add = [](auto a, auto b) { return a + b; };
  const auto [running, shifted, total, keyed] =
      fl::eval(ones | fl::scan(fl::plus), ones | fl::exclusive_scan(T(1), add), ones | fl::reduce(add),
               ones | fl::scan_by_key(same, add));
  static_assert(std::is_same_v<decltype(running), const fl::vector<T>>);
  std::vector<T> expected;
  for (int k = 1; k <= count; ++k) expected.emplace_back(k);
  CHECK(running.to_host() == expected);
  CHECK(shifted.to_host() == expected);
  CHECK(keyed.to_host() == expected);
  CHECK(total.get() == T(count));
  if constexpr (std::is_same_v<T, fl::half>) {
    const auto reduced = [&](auto part) { return part | fl::reduce(add); };
    CHECK((ones | fl::reduce_by_index(same, 1, T(0), add)).to_host()[0] == T(count));
    CHECK((ones | fl::per_row(count, reduced)).to_host()[0] == T(count));
    CHECK(std::get<1>((ones | fl::reduce_by_key(same, add)).to_host()[0]) == T(count));
  }
}

TEST_CASE("a 16-bit sum is as accurate if its operator chooses what to add") {
  const auto add_numbers = [](auto a, auto b) {
    return fl::select(fl::isnan(a), b,
                      fl::branch(
                          fl::isnan(b), [&] { return a; }, [&] { return a + b; }));
  };
  const auto items = fl::cast<fl::half>(fl::select(fl::iota(9000) % 3 == 0, not_a_number, 1));
  CHECK((items | fl::scan(add_numbers)).to_host().back() == fl::half(6000));
}

TEST_CASE("a tuple's 16-bit sum is widened, and its other members are not") {
  const auto sum_and_most = [](auto a, auto b) {
    return std::tuple{std::get<0>(a) + std::get<0>(b), fl::maximum(std::get<1>(a), std::get<1>(b))};
  };
  const auto items = fl::zip(fl::full(6000, fl::half(1)), fl::cast<fl::half>(fl::iota<int>(6000) % 77));
  CHECK((items | fl::reduce(sum_and_most)).get() == std::tuple{fl::half(6000), fl::half(76)});
}
