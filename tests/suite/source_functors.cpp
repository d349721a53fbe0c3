// FUSELAGE_LAMBDA, FUSELAGE_FUNCTOR and cuda_function.
#include <climits>
#include <numeric>

#include "checks.hpp"

namespace geometry {

struct corner {
  std::int8_t tag;
  float at[2];
};

struct weighted {
  corner place;
  double weight;
  std::pair<bool, long> extra;
};

}  // namespace geometry

FUSELAGE_STRUCT(geometry::corner, at, tag);
FUSELAGE_STRUCT(geometry::weighted, place, weight, extra);

#define SOURCE_TEST_BIAS 3

// clang-format off
// The first two are as such functors are written for Thrust.
FUSELAGE_FUNCTOR(scaled_sum,
 private:
  const float a;
  char spare = 0;

 public:
  explicit scaled_sum(float factor) : a(factor) {}
  __host__ __device__ float operator()(const float& x, const float& y) { return a * x + y + spare; }
);

FUSELAGE_FUNCTOR(tuple_spread,
  template <typename Tuple>
  __host__ __device__ __forceinline__ int operator()(Tuple t) const {
    return max(std::get<0>(t), std::get<1>(t)) - min(std::get<0>(t), std::get<1>(t)) + SOURCE_TEST_BIAS;
  }
);

FUSELAGE_FUNCTOR(counted_double,
  unsigned long long* calls;
  int operator()(int v) const {
    atomicAdd(calls, 1);
    return 2 * v;
  }
);

FUSELAGE_FUNCTOR(twice_counted,
  counted_double inner;
  int operator()(int v) const { return inner(inner(v)); }
);

FUSELAGE_FUNCTOR(corner_lookup,
  const geometry::corner* corners;
  float operator()(int i) const { return corners[i].at[1] + corners[i].tag; }
);
// clang-format on

namespace {

const auto triple_of = fl::cuda_function<int(int)>(
    "triple_of", "\xef\xbb\xbf// é\r\n__device__ int triple_of(int v) {\r\n  return 3 * v;\r\n} // end");
const auto cube_of = FUSELAGE_LAMBDA([](int v) { return v * v * v; });

}  // namespace

TEST_CASE("a Thrust functor's body goes in unchanged, and its members are arguments") {
  const auto both = fl::zip(fl::vector<float>{1, 2}, fl::vector<float>{10, 20});
  CHECK((both | fl::map(scaled_sum(2))).to_host() == floats{12, 24});
  const auto before = fl::counters().compiles;
  CHECK((both | fl::map(scaled_sum(-1))).to_host() == floats{9, 18});
  CHECK(fl::counters().compiles == before);
  CHECK(scaled_sum(2)(1, 10) == 12);
  CHECK((fl::zip(fl::iota<int>(3), 1) | fl::map(tuple_spread{})).to_host() == ints{4, 3, 4});
}

TEST_CASE("source functors are predicates, operators and equalities") {
  const auto is_odd = FUSELAGE_LAMBDA([](int v) { return v % 2 != 0; });
  const auto same_tens = FUSELAGE_LAMBDA([](unsigned a, unsigned b) { return a / 10 == b / 10; });
  const auto then = FUSELAGE_LAMBDA([](std::tuple<unsigned, unsigned> f, std::tuple<unsigned, unsigned> g) {
    const auto [a, b] = f;
    return std::make_tuple(a * std::get<0>(g), b * std::get<0>(g) + std::get<1>(g));
  });
  const ints items = random_items(20'001, 0, 50);
  const auto odd = fl::cast<unsigned>(fl::vector(items) | fl::filter(is_odd));
  const auto steps = fl::zip(odd, odd + 1U);
  const auto [running, last] = fl::eval(steps | fl::scan(then), steps | fl::reduce(then));
  CHECK(kernel_count(steps | fl::scan(then)) == 1);

  std::vector<std::tuple<unsigned, unsigned>> expected;
  for (const unsigned item : items) {
    if (is_odd(item)) expected.emplace_back(item, item + 1);
  }
  std::partial_sum(expected.begin(), expected.end(), expected.begin(), then);
  CHECK(first_difference(running.to_host(), expected) == -1);
  CHECK(last.get() == expected.back());
  CHECK((fl::vector<unsigned>{11, 12, 25} | fl::unique(same_tens)).to_host() == std::vector<unsigned>{11, 25});
}

TEST_CASE("source functors take and give structs, and follow pointers to them") {
  using geometry::corner;
  using geometry::weighted;
  const fl::vector<corner> corners{{1, {2, 3}}, {-4, {5, 6}}};
  const auto weigh = FUSELAGE_LAMBDA([](const corner& c) {
    weighted made{c, std::pow(c.at[0], 2) + sqrtf(4.0F) + std::abs(c.tag) + std::sqrt(9), {c.tag < 0, LONG_MAX}};
    std::swap(made.place.at[0], made.place.at[1]);
    return made;
  });
  const auto [weights, found] =
      fl::eval(corners | fl::map(weigh), fl::vector<int>{1, 0} | fl::map(corner_lookup{corners.data()}));
  const weighted second = weights[1];
  CHECK(second.weight == doctest::Approx(34));
  CHECK(std::tuple(second.place.tag, second.place.at[0], second.place.at[1]) == std::tuple(-4, 6, 5));
  CHECK(second.extra == std::pair(true, LONG_MAX));
  CHECK(found.to_host() == floats{2, 4});
}

TEST_CASE("source functors have the library's numbers, and the host's results") {
  const auto mixed = FUSELAGE_LAMBDA([](fl::half h, fl::complex<float> z, std::array<double, 2> pair) {
    h += h * h / 3;
    z *= z + 1.0F;
    const float top = std::isinf(INFINITY) && !std::isfinite(NAN) ? std::numeric_limits<float>::max() : 0;
    return std::tuple{h, fl::conj(z) / fl::complex<float>(1, 2), fl::bfloat16(pair[0] * M_PI), fmin(top, fl::norm(z))};
  });
  const std::tuple item{fl::half(0.1), fl::complex(0.3F, -2.0F), std::array{1.0, 2.0}};
  CHECK(((fl::full(1, item) | fl::map(mixed)).to_host()[0] == std::apply(mixed, item)));
}

TEST_CASE("source functors call each other, and traced ones call them") {
  const auto both =
      FUSELAGE_LAMBDA([](int v) { return triple_of(cube_of(v)); }).uses(triple_of).uses(cube_of, "cube_of");
  fl::vector<unsigned long long> calls(1);
  const auto outer = [=, inner = twice_counted{{calls.data()}}.uses(counted_double{}),
                      plain = counted_double{calls.data()}](auto v) {
    return fl::branch(
        v > 0, [&] { return inner(both(v)); }, [&] { return fl::invoke(plain, v); });
  };
  CHECK((fl::vector<int>{2, -1, 1} | fl::map(outer)).to_host() == ints{96, -2, 12});
  CHECK(calls[0] == 5);

  CHECK_MENTIONS(message_of([] { triple_of(1); }), "called on the host");
  CHECK_MENTIONS(message_of([] { triple_of.uses(cube_of); }), "f.uses(g, \"g\")");
  CHECK_MENTIONS(message_of([] { cube_of.uses(triple_of, "other"); }), "its own name");
  CHECK_MENTIONS(message_of([] { fl::cuda_function<int(int)>("f(0); g", ""); }), "identifier");
  CHECK_MENTIONS(message_of([] { fl::cuda_function<int(int)>("f", std::string("i\0n\0t\0", 6)); }), "UTF-8");
}

TEST_CASE("a source functor with members runs once for each item, wherever it is used") {
  constexpr int size = 30'000;
  const auto x = fl::iota<int>(size) % 3;
  fl::vector<unsigned long long> calls(1);
  const auto counted = fl::map(counted_double{calls.data()});
  const auto calls_in = [&](const auto&... work) {
    calls = {0};
    fl::eval(work...);
    return calls[0];
  };
  const auto y = x | counted;
  CHECK(calls_in(y - (y | fl::max())) == size);
  CHECK(calls_in(y | fl::count()) == size);
  CHECK(calls_in(y | fl::gather(fl::vector<int>{5, 5})) == size);
  CHECK(calls_in(y | fl::unique()) == size);
  CHECK(calls_in((y > 0) | fl::any()) == size);
  CHECK(calls_in(x + (fl::scalar<int>(1) | counted)) == 1);
  CHECK(calls_in(x | fl::per_row(100, [&](auto row) { return row | counted | fl::scan(fl::plus); })) == size);

  const auto between =
      x | fl::scan(fl::maximum) | counted | fl::filter([](auto v) { return v > 0; }) | fl::scan(fl::plus);
  CHECK(kernel_count(between) == 1);
  calls = {0};
  CHECK(fl::eval(between)[size - 2] == 2 + 4 * (size - 2));
  CHECK(calls[0] == size);
  CHECK_MENTIONS(fl::explain(y | fl::reverse()).kernels()[1].cut_reason(), "exactly once");
}

TEST_CASE("a source functor without members is called in one place, and dropped if unused") {
  const auto y = fl::iota<int>(9) | fl::map(cube_of);
  const fl::plan twice = fl::explain(y + (y | fl::reverse()));
  int places = 0;
  for (const auto& kernel : twice.kernels()) places += occurrences(kernel.cuda_source(), "::lambda(");
  CHECK(places == 1);
  const auto unused = y | fl::map([](auto) { return 1; });
  CHECK(occurrences(fl::explain(unused).kernels()[0].cuda_source(), "::lambda(") == 0);
}

TEST_CASE("a mistake in a source functor gives the file and line where it starts") {
  static const int outside = 1;
  const int line = __LINE__;
  const auto faulty = FUSELAGE_LAMBDA([](int v) {
    if (v > 0) return v;
    return v + outside;
  });
  const auto typo = fl::cuda_function<int(int)>("typo", "int typo(int v) { retrun v; }");
  const auto check_blames = [&](const auto& f, int lines_on) {
    const auto work = fl::iota<int>(1) | fl::map(fl::chain(cube_of, f));
    const std::string blame =
        std::string("the source functor at ") + __FILE__ + ":" + std::to_string(line + lines_on) + " has";
    CHECK_MENTIONS(message_of<fl::compile_error>([&] { fl::eval(work); }).substr(0, 300), blame.c_str());
#if FUSELAGE_HAS_CUDA
    CHECK_MENTIONS(message_of<fl::compile_error>([&] { fl::explain(work).kernels()[0].ptx(); }).substr(0, 300),
                   blame.c_str());
#endif
  };

  // Every kernel that the suite dumps must compile.
  const char* dump = std::getenv("FUSELAGE_DUMP_DIR");
  const std::string folder = dump != nullptr ? dump : "";
  unsetenv("FUSELAGE_DUMP_DIR");
  check_blames(faulty, 1);
  check_blames(typo, 5);
  check_blames(triple_of.uses(typo), 5);
  setenv("FUSELAGE_DUMP_DIR", folder.c_str(), 1);
}

TEST_CASE("a source functor's literals stay as they are") {
  const auto letter = FUSELAGE_LAMBDA([](int i) { return i < 1'000 && i != ';' ? "a; {  }\"'"[i] : '}'; });
  const std::vector<char> letters = (fl::iota<int>(9) | fl::map(letter)).to_host();
  CHECK(std::string(letters.begin(), letters.end()) == "a; {  }\"'");
}
