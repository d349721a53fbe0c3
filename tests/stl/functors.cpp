// Standard functors, placeholders, source functors and random numbers, as algorithms call them.
#include <fuselage/stl.hpp>
#include <numeric>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;
using namespace stl::placeholders;

struct particle {
  float x, speed;
};
FUSELAGE_STRUCT(particle, x, speed);

namespace {

/// Each functor gives the same on host and device, in one kernel.
template <class... F>
void check_on_both(F... f) {
  const ints a{-7, 0, 3, 200, 5};
  const ints b{2, 4, 3, 100, 9};
  const auto all = [=](auto x, auto y) { return std::make_tuple(f(x, y)...); };
  std::vector<decltype(all(0, 0))> expected(a.size());
  std::transform(a.begin(), a.end(), b.begin(), expected.begin(), all);
  const stl::device_vector<int> on_a = a;
  const stl::device_vector<int> on_b = b;
  stl::device_vector<decltype(all(0, 0))> found(a.size());
  stl::transform(on_a.begin(), on_a.end(), on_b.begin(), found.begin(), all);
  CHECK(found == expected);
}

// clang-format off
FUSELAGE_FUNCTOR(add_into_third,
  template <class Tuple> void operator()(Tuple t) { stl::get<2>(t) = stl::get<0>(t) + stl::get<1>(t); });
FUSELAGE_FUNCTOR(advance_by, float time;
  void operator()(particle& p) const { if (p.speed > 0) p.x += p.speed * time; });
FUSELAGE_FUNCTOR(next_ticket, stl::device_ptr<int> counter;
  int operator()() const { return atomicAdd(stl::raw_pointer_cast(counter), 1); });
FUSELAGE_FUNCTOR(draw_at,
  stl::tuple<int, float> operator()(int i) const {
    stl::default_random_engine engine(7);
    engine.discard(2 * i);
    const int whole = stl::uniform_int_distribution<int>(-3, 3)(engine);
    return {whole, stl::uniform_real_distribution<float>(2, 4)(engine)};
  });
// clang-format on

}  // namespace

TEST_CASE("the standard functors convert to their type, on host and device") {
  CHECK(stl::plus<unsigned char>()(200, 100) == 44);
  CHECK(stl::plus<>()(std::string("a"), "b") == "ab");
  CHECK(stl::divides<float>()(1, 2) == 0.5F);
  CHECK(stl::less<unsigned>()(-1, 1) == false);
  CHECK(stl::identity<int>()(2.5) == 2);
  CHECK(stl::square<int>()(3) == 9);
  CHECK(stl::max(2, 3.5) == 3.5);
  check_on_both(stl::plus<unsigned char>(), stl::minus<>(), stl::multiplies<short>(), stl::divides<float>(),
                stl::modulus<int>(), stl::bit_and<int>(), stl::bit_or<int>(), stl::bit_xor<>(), stl::logical_and<int>(),
                stl::logical_or<>(), stl::minimum<float>(), stl::maximum<unsigned>());
  check_on_both(stl::equal_to<int>(), stl::not_equal_to<>(), stl::less<unsigned>(), stl::less_equal<>(),
                stl::greater<int>(), stl::greater_equal<int>(), stl::project1st<int, int>(), stl::project2nd<>(),
                stl::not_fn(stl::less<>()));
  const auto on_pairs = [](auto compare) {
    return [=](auto x, auto y) { return compare(std::make_tuple(x % 2, y), std::make_tuple(y % 2, x)); };
  };
  check_on_both(on_pairs(stl::less<>()), on_pairs(stl::less_equal<>()), on_pairs(stl::greater<>()),
                on_pairs(stl::greater_equal<>()), on_pairs(stl::equal_to<>()), on_pairs(stl::not_equal_to<>()));
}

TEST_CASE("placeholders build functors") {
  CHECK((2 * _1 + _2)(3, 4) == 10);
  check_on_both(_1 + _2 * 2.5F, -_1 / _2, (_1 << 2 | _2) ^ ~_1, (_1 < _2 && !(_1 == 0)) || _2 >= 100, +_2 % 3, _2);

  stl::device_vector<int> v{1, 2};
  stl::for_each(v.begin(), v.end(), _1 *= _1 + 1);
  stl::for_each(v.begin(), v.end(), ++_1);
  CHECK(v == ints{3, 7});
  stl::for_each(v.begin(), v.begin() + 1, _1 = v[1]);
  CHECK(v == ints{7, 7});

  const auto before = fl::counters().compiles + fl::counters().disk_hits;
  stl::for_each(v.begin(), v.end(), _1 *= _1 + 5);
  CHECK(fl::counters().compiles + fl::counters().disk_hits == before);
}

TEST_CASE("the standard library's functors run on device ranges") {
  stl::device_vector<int> v{2, 9, 4};
  stl::sort(v.begin(), v.end(), std::greater<int>());
  CHECK(v == ints{9, 4, 2});
  CHECK(stl::reduce(v.begin(), v.end(), 1, std::multiplies<int>()) == 72);
}

TEST_CASE("values of another type than the items' are not cut to the first one's") {
  stl::device_vector<float> v(3);
  stl::sequence(v.begin(), v.end(), 0, 0.5);
  stl::replace(v.begin(), v.end(), 1, 2.5);
  CHECK(v == floats{0, 0.5, 2.5});

  using complex = stl::complex<float>;
  stl::device_vector<complex> z(2);
  stl::fill(z.begin(), z.end(), 2.0F);
  stl::sequence(z.begin(), z.begin() + 1, complex(0, 1));
  CHECK(stl::inner_product(z.begin(), z.end(), z.begin(), complex()) == complex(3, 0));
  CHECK(stl::reduce(v.begin(), v.end(), complex(0, 1)) == complex(3, 1));
  stl::copy_n(v.rbegin(), 2, z.begin());
  stl::copy_n(v.begin(), 1, z.rbegin());
  CHECK(z == std::vector<complex>{2.5F, 0.0F});
}

TEST_CASE("a functor may return references to its arguments") {
  stl::device_vector<int> a{1, 2};
  stl::device_vector<int> b{3, 4};
  stl::transform(a.begin(), a.end(), b.begin(), stl::make_zip_iterator(a.begin(), b.begin()),
                 [](const auto& x, const auto& y) { return stl::tie(y, x); });
  CHECK(a == ints{3, 4});
  CHECK(b == ints{1, 2});
}

TEST_CASE("an older functor derives from unary_function, and need not be const") {
  struct negated : stl::unary_function<int, int> {};
  static_assert(std::is_same_v<negated::result_type, stl::binary_function<int, char, int>::first_argument_type>);
  stl::device_vector<int> v{1, 2};
  stl::transform(v.begin(), v.end(), v.begin(), [k = 1](auto x) mutable { return x * ++k; });
  CHECK(v == ints{2, 4});
}

TEST_CASE("a source functor changes what it takes by reference, and nothing else") {
  stl::device_vector<int> a{1, 2, 3};
  stl::for_each(a.begin(), a.end(), FUSELAGE_LAMBDA([](int& x) {
                  if (x != 2) x *= 10;
                }));
  stl::for_each(a.begin(), a.end(), FUSELAGE_LAMBDA([](int x) { return ++x; }));
  CHECK(a == ints{10, 2, 30});

  stl::device_vector<float> sums(3);
  const auto all = stl::make_zip_iterator(a.cbegin(), stl::counting_iterator<int>(1), sums.begin());
  stl::for_each(all, all + 3, add_into_third{});
  CHECK(sums == floats{11, 4, 33});

  stl::for_each_n(all, 3, stl::make_zip_function(FUSELAGE_LAMBDA([](int, int i, float& sum) { sum = -0.0F * i; })));
  CHECK(identical<float>(sums[2], -0.0F));

  stl::device_vector<particle> particles{{0, 2}, {1, -1}};
  stl::for_each(particles.begin(), particles.end(), advance_by{0.5F});
  CHECK(static_cast<particle>(particles[0]).x == 1);
  CHECK(static_cast<particle>(particles[1]).x == 1);

  stl::device_vector<stl::tuple<int, int>> stored(2, {1, 2});
  stl::for_each_n(stored.begin(), 2, FUSELAGE_LAMBDA([](stl::tuple<int, int> copy) { stl::get<0>(copy) = 8; }));
  stl::for_each_n(stored.begin(), 1, FUSELAGE_LAMBDA([](stl::tuple<int, int>& own) { stl::get<1>(own) = 9; }));
  CHECK(stored == std::vector<stl::tuple<int, int>>{{1, 9}, {1, 2}});
}

TEST_CASE("source functors serve as maps, predicates, operators, comparators and generators") {
  stl::device_vector<int> counter(1);
  stl::device_vector<int> v(1000);
  stl::generate(v.begin(), v.end(), next_ticket{counter.data()});
  CHECK(counter[0] == 1000);
  stl::sort(v.begin(), v.end(), FUSELAGE_LAMBDA([](int x, int y) { return x > y; }));
  CHECK(stl::equal(v.rbegin(), v.rend(), stl::counting_iterator<int>(0)));

  const auto even = FUSELAGE_LAMBDA([](const int& x) { return x % 2 == 0; });
  const auto halve = FUSELAGE_LAMBDA([](int x) { return x / 2; });
  stl::transform_if(v.begin(), v.end(), v.begin(), halve, even);
  CHECK(v[0] + v[1] == 999 + 499);
  CHECK(stl::count_if(v.begin(), v.end(), even) == 250);
  const auto halves = stl::make_transform_iterator(v.begin(), halve);
  CHECK(stl::reduce(halves, halves + 2, 0, FUSELAGE_LAMBDA([](int x, int y) { return x + y; })) == 499 + 249);
}

TEST_CASE("a kernel draws the host's random numbers") {
  constexpr int size = 7000;
  stl::device_vector<int> wholes(size);
  stl::device_vector<float> reals(size);
  stl::tabulate(stl::make_zip_iterator(wholes.begin(), reals.begin()),
                stl::make_zip_iterator(wholes.end(), reals.end()), draw_at{});
  stl::default_random_engine engine(7);
  ints expected_wholes(size);
  floats expected_reals(size);
  for (int i = 0; i < size; ++i) {
    expected_wholes[i] = stl::uniform_int_distribution<int>(-3, 3)(engine);
    expected_reals[i] = stl::uniform_real_distribution<float>(2, 4)(engine);
  }
  CHECK(wholes == expected_wholes);
  CHECK(reals == expected_reals);
  for (int value = -3; value <= 3; ++value)
    CHECK(std::abs(stl::count(wholes.begin(), wholes.end(), value) - 1000) < 120);
}

TEST_CASE("normal draws have their mean and deviation") {
  constexpr int size = 100'000;
  stl::device_vector<float> v(size);
  stl::tabulate(v.begin(), v.end(), FUSELAGE_LAMBDA([](int i) {
                  stl::random::default_random_engine engine;
                  engine.discard(2 * i);
                  return stl::normal_distribution<float>(3, 2)(engine);
                }));
  const double mean = stl::reduce(v.begin(), v.end(), 0.0) / size;
  const double variance = stl::transform_reduce(v.begin(), v.end(), (_1 - mean) * (_1 - mean), 0.0, _1 + _2) / size;
  CHECK(mean == doctest::Approx(3).epsilon(0.01));
  CHECK(variance == doctest::Approx(4).epsilon(0.02));
}

TEST_CASE("the engine is std::minstd_rand, and shuffles follow it") {
  stl::default_random_engine ours;
  ours.discard(9999);
  CHECK(ours() == 399268537);

  const auto shuffled = [](auto v, unsigned seed) {
    stl::sequence(v.begin(), v.end());
    stl::shuffle(v.begin(), v.end(), stl::default_random_engine(seed));
    return v;
  };
  const stl::device_vector<int> device(100);
  CHECK(shuffled(device, 1) == shuffled(device, 1));
  CHECK(shuffled(device, 1) != shuffled(device, 2));
  CHECK(shuffled(ints(100), 1) != shuffled(ints(100), 2));
}

TEST_CASE("remove_if needs no copy, and its predicate may read the range through a pointer") {
  constexpr int size = 100'003;
  stl::device_vector<int> v(size);
  stl::sequence(v.begin(), v.end());
  const std::int64_t before = fl::counters().allocated_bytes;
  SUBCASE("by the item") {
    CHECK(stl::remove_if(v.begin(), v.end(), [](auto x) { return x % 2 == 0; }) == v.begin() + size / 2);
    CHECK(fl::counters().allocated_bytes - before < size);
  }
  SUBCASE("by an earlier one") {
    const auto is_even = [all = v.data()](auto x) { return x % 2 == 0 && all[x / 4] == x / 4; };
    CHECK(stl::remove_if(v.begin(), v.end(), is_even) == v.begin() + size / 2);
  }
  CHECK(v[size / 2 - 1] == size - 2);
}
