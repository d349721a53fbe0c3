// Results that host ranges and device ranges share, where Thrust's are undefined or lose values.
#include <fuselage/stl.hpp>
#include <iterator>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;
using namespace stl::placeholders;

namespace {

struct host_ranges {
  template <class T>
  using vector = stl::host_vector<T>;
  using system = stl::host_system_tag;
};
struct device_ranges {
  template <class T>
  using vector = stl::device_vector<T>;
  using system = stl::device_system_tag;
};

template <class Side, class T>
using vector_on = typename Side::template vector<T>;

template <class Vector>
bool has_bits(const Vector& found, const floats& expected) {
  return first_difference<float>(stl::host_vector<float>(found), expected) == -1;
}

}  // namespace

TYPE_TO_STRING(host_ranges);
TYPE_TO_STRING(device_ranges);

TEST_CASE_TEMPLATE("items of two types reach the output unchanged", Side, host_ranges, device_ranges) {
  vector_on<Side, int> a{-5, 4};
  vector_on<Side, unsigned> b{2, 3'000'000'000};
  vector_on<Side, std::int64_t> out(4);
  stl::merge(a.begin(), a.end(), b.begin(), b.end(), out.begin(), stl::less<std::int64_t>());
  CHECK(out == longs{-5, 2, 4, 3'000'000'000});
  stl::merge(a.begin(), a.end(), b.begin(), b.end(), out.rbegin());
  CHECK(out == longs{3'000'000'000, 4, 2, -5});
  stl::replace_copy(a.begin(), a.end(), out.begin(), 4U, 3'000'000'000U);
  CHECK(out == longs{-5, 3'000'000'000, 2, -5});

  stl::sequence(out.begin(), out.end(), -2, 1U);
  CHECK(out == longs{-2, -1, 0, 1});

  // The items are converted to the start value's type first.
  const vector_on<Side, float> x{3, -0.5};
  CHECK(stl::reduce(x.begin(), x.end(), 0, stl::plus<>()) == 3);
}

TEST_CASE_TEMPLATE("a float saturates on its way to an integer", Side, host_ranges, device_ranges) {
  const floats given{not_a_number, 1e30F, -infinity, -1.5};
  const ints expected{0, std::numeric_limits<int>::max(), std::numeric_limits<int>::min(), -1};
  const vector_on<Side, float> x(given);
  vector_on<Side, int> out(4);
  stl::copy(x.begin(), x.end(), out.begin());
  CHECK(out == expected);
  CHECK(stl::device_vector<int>(given) == expected);
  CHECK(stl::host_vector<int>(stl::device_vector<float>(given)) == expected);
}

TEST_CASE_TEMPLATE("counting from a float loses no step", Side, host_ranges, device_ranges) {
  vector_on<Side, float> out(5);
  for (const float start : {0.3F, 0x1p24F}) {
    const stl::counting_iterator<float> first(start);
    CHECK(stl::copy(first, first + 5, out.begin()) == out.end());
    CHECK(out == floats{start, start + 1, start + 2, start + 3, start + 4});
  }
  CHECK(stl::counting_iterator<float>(4.1F) - stl::counting_iterator<float>(0.1F) == 4);
}

TEST_CASE_TEMPLATE("NaN comes after every number in sorts and searches", Side, host_ranges, device_ranges) {
  vector_on<Side, float> v{not_a_number, 7, -not_a_number, 1, 3};
  vector_on<Side, double> places{0, 1, 2, 3, 4};
  CHECK(stl::is_sorted_until(v.begin(), v.end()) == v.begin() + 1);
  stl::sort_by_key(v.begin(), v.end(), places.begin());
  CHECK(has_bits(v, {1, 3, 7, not_a_number, not_a_number}));
  CHECK(places == std::vector<double>{3, 4, 1, 0, 2});
  CHECK(stl::is_sorted(v.begin(), v.end()));
  CHECK(!stl::binary_search(v.begin(), v.end(), 99));
  CHECK(stl::binary_search(v.begin(), v.end(), 7));
  CHECK(stl::equal_range(v.begin(), v.end(), 99.0) == std::pair(v.begin() + 3, v.begin() + 3));
  CHECK(stl::equal_range(v.begin(), v.end(), double{not_a_number}) == std::pair(v.begin() + 3, v.end()));
}

TEST_CASE_TEMPLATE("tuples with NaN compare alike", Side, host_ranges, device_ranges) {
  using both = std::tuple<float, int>;
  const vector_on<Side, both> v{{not_a_number, 1}, {2, 3}, {1, 5}, {not_a_number, 9}};
  CHECK(stl::less<both>()(v[0], v[1]));
  CHECK(stl::minmax_element(v.begin(), v.end()) == std::pair(v.begin() + 2, v.begin() + 1));
}

TEST_CASE_TEMPLATE("unique compares each item with its neighbour", Side, host_ranges, device_ranges) {
  vector_on<Side, int> v{1, 2, 3, 7, 8};
  v.erase(stl::unique(v.begin(), v.end(), _2 - _1 < 2), v.end());
  CHECK(v == ints{1, 7});
}

TEST_CASE_TEMPLATE("an output needs room only for what is written", Side, host_ranges, device_ranges) {
  const vector_on<Side, int> v{1, 2, 3};
  vector_on<Side, int> empty;
  CHECK(stl::copy_if(v.begin(), v.end(), empty.begin(), _1 > 3) == empty.begin());
  CHECK(stl::copy_if(v.begin(), v.end(), empty.rbegin(), _1 > 3) == empty.rbegin());
  if constexpr (std::is_same_v<Side, device_ranges>) {
    CHECK_THROWS_AS(stl::copy_if(v.begin(), v.end(), empty.begin(), _1 > 2), fl::size_mismatch);
    CHECK_THROWS_AS(stl::copy_if(v.begin(), v.end(), empty.rbegin(), _1 > 2), fl::out_of_range);
  }

  // One side is empty, and starts where the other does or where the vector ends.
  const vector_on<Side, std::uint8_t> bytes{1, 2, 3, 4};
  vector_on<Side, int> out(4);
  for (const int kept : {0, 4}) {
    const auto middle = out.begin() + kept;
    const auto ends = stl::partition_copy(bytes.begin(), bytes.end(), out.begin(), middle, _1 > std::uint8_t(4 - kept));
    CHECK(ends == std::pair(middle, out.end()));
    CHECK(out == ints{1, 2, 3, 4});
  }
}

TEST_CASE("the distance between two outputs selects no other kernel") {
  const stl::device_vector<short> keys = std::vector<short>{1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2};
  stl::device_vector<short> out(100);
  const auto sums_at = [&](int distance) {
    const auto sums = out.begin() + distance;
    stl::reduce_by_key(keys.begin(), keys.end(), keys.begin(), out.begin(), sums);
    return std::vector<short>{sums[0], sums[1]};
  };
  CHECK(sums_at(64) == std::vector<short>{6, 12});
  const auto before = fl::counters();
  CHECK(sums_at(8) == std::vector<short>{6, 12});
  CHECK(fl::counters().compiles + fl::counters().disk_hits == before.compiles + before.disk_hits);
}

TEST_CASE("an output that runs backwards may be the input") {
  stl::device_vector<int> v(100'000);
  stl::sequence(v.begin(), v.end());
  stl::copy(v.begin(), v.end(), v.rbegin());
  CHECK(stl::equal(v.rbegin(), v.rend(), stl::counting_iterator<int>(0)));
}

TEST_CASE_TEMPLATE("adaptors take lambdas that capture", Side, host_ranges, device_ranges) {
  const vector_on<Side, int> v{10, 20, 30};
  vector_on<Side, int> out(3);
  const auto from_end = [last = 2](auto i) { return last - i; };
  const auto scaled = [by = 2](auto x) { return x * by; };
  const auto indices = stl::make_transform_iterator(stl::make_counting_iterator(0), from_end);
  stl::gather(indices, indices + 3, v.begin(), stl::make_transform_output_iterator(out.begin(), scaled));
  CHECK(out == ints{60, 40, 20});

  const auto check_regular = []<class It>(const It& given) {
    static_assert(std::semiregular<It> && !std::contiguous_iterator<It>);
    It it;
    it = It();
    it = given;
    CHECK(it++ == given);
    CHECK(it - given == 1);
  };
  const auto read = stl::make_transform_iterator(v.begin(), scaled);
  check_regular(read);
  check_regular(stl::make_transform_output_iterator(out.begin(), scaled));
  check_regular(stl::make_transform_input_output_iterator(out.begin(), scaled, from_end));
  check_regular(stl::make_tabulate_output_iterator([to = out.begin()](auto i, auto x) { to[i] = x; }));
  check_regular(stl::make_permutation_iterator(read, indices));
  check_regular(stl::make_zip_iterator(read, indices));
  check_regular(stl::make_reverse_iterator(read + 3));
  check_regular(stl::make_strided_iterator(read, 2));
  check_regular(stl::offset_iterator(read, 1));
}

TEST_CASE("adaptors take iterators and values that have no default constructor") {
  const stl::device_vector<int> v{1, 2};
  ints out;
  stl::copy(v.begin(), v.end(), stl::make_transform_output_iterator(std::back_inserter(out), _1 * 3));
  CHECK(out == ints{3, 6});
  static_assert(!std::is_default_constructible_v<stl::constant_iterator<std::reference_wrapper<int>>>);
}

TEST_CASE_TEMPLATE("a long sum of floats does not stall", Side, host_ranges, device_ranges) {
  // The host's loop is not optimised here. A float total would have drifted by the shorter length too.
  const bool is_host = std::is_same_v<Side, host_ranges>;
  const int size = is_host ? 300'000 : 100'000'000;
  const stl::constant_iterator<float, stl::use_default, typename Side::system> tenths(0.1F);
  CHECK(stl::reduce(tenths, tenths + size) == doctest::Approx(size * 0.1).epsilon(1e-5));
  vector_on<Side, float> total(1);
  stl::reduce_by_key(tenths, tenths + size, tenths, stl::make_discard_iterator(), total.begin());
  CHECK(total[0] == doctest::Approx(size * 0.1).epsilon(1e-5));

  vector_on<Side, fl::half> halves(6000, 1);
  CHECK(stl::reduce(halves.begin(), halves.end()) == 6000);
  stl::inclusive_scan(halves.begin(), halves.end(), halves.begin());
  CHECK(fl::half(halves.back()) == 6000);
}

TEST_CASE("on the host, a sum of complex floats does not stall") {
  const std::vector<stl::complex<float>> ones(4, {1, 1});
  CHECK(stl::reduce(ones.begin(), ones.end(), stl::complex<float>(0x1p24F, 0)) == stl::complex<float>(0x1p24F + 4, 4));
}
