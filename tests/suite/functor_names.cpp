// A source functor's structs and names mean what they mean on the host, or the functor is refused.
#include <numeric>

#include "checks.hpp"

namespace names {

struct box {
  float low = 1e30F;
  short sides[2] = {3, -4};
};

struct built {
  float x, y;
  built() : x(-1) { y = 2; }
  built(float first, float second) : x(first), y(second) {}
};

struct interval {
  int low = 0, high = 0;
  interval() = default;
  interval(int a, int b) : low(std::min(a, b)), high(std::max(a, b)) {}
};

struct checked {
  int size = 1;
  checked() = default;
  explicit checked(int given) : size(given > 0 ? given : throw given) {}
};

struct doubled {
  int once = 1;
  int twice = 2 * once;
};

struct spaced {
  char a;
  alignas(2) char b;
  int c;
  struct inner {
    int d;
  };
};

enum class mode { add, subtract };
enum rank { first, second };
inline bool operator<(rank a, rank b) { return int{a} > int{b}; }

// clang-format off
FUSELAGE_FUNCTOR(fraction,
  int top = 0, bottom = 1;
  fraction() = default;
  fraction(int a, int b) : top(a / std::gcd(a, b)), bottom(b / std::gcd(a, b)) {}
  friend fraction operator+(fraction a, fraction b) { return {a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom}; }
);

FUSELAGE_FUNCTOR(by_mode,
  mode how;
  explicit by_mode(mode chosen) : how(chosen) {}
  int operator()(int v) const { return how == mode::add ? v + 1 : v - 1; }
);

FUSELAGE_FUNCTOR(with_static,
  static inline int bias = 0;
  int operator()(int v) const { return v + bias; }
);
// clang-format on

namespace a {
struct params {
  int x, y;
};
FUSELAGE_FUNCTOR(
    scale, params p; int operator()(int v) const { return v * p.x; });
inline const auto first_of = FUSELAGE_LAMBDA([](int v) { return params{v, 0}.x; });
}  // namespace a

namespace b {
struct params {
  int y, x;
};
FUSELAGE_FUNCTOR(
    scale, params p; int operator()(int v) const { return v * p.x; });
inline const auto local = FUSELAGE_LAMBDA([](int v) {
  return params{v, 0}.y + a::params{0, v}.y + ::names::box{}.sides[0];
});
using a::first_of;
inline const auto helped = FUSELAGE_LAMBDA([](params p) { return first_of(p.y); }).uses(first_of, "first_of");
}  // namespace b

inline int half(int v) { return v / 2; }

namespace c {
struct params {
  int y, x;
};
FUSELAGE_FUNCTOR(
    scale, params p; int operator()(int v) const { return v * p.x; });
}  // namespace c

/// The message for a functor of an int that does not compile.
template <class F>
std::string refusal(const F& f) {
  // Every kernel that the suite dumps must compile.
  const char* dump = std::getenv("FUSELAGE_DUMP_DIR");
  const std::string folder = dump != nullptr ? dump : "";
  unsetenv("FUSELAGE_DUMP_DIR");
  std::string message = message_of<fl::compile_error>([&] { fl::eval(fl::iota<int>(1) | fl::map(f)); });
  setenv("FUSELAGE_DUMP_DIR", folder.c_str(), 1);
  return message;
}

}  // namespace names

FUSELAGE_STRUCT(names::box, sides, low);
FUSELAGE_STRUCT(names::built, x, y);
FUSELAGE_STRUCT(names::interval, low, high);
FUSELAGE_STRUCT(names::checked, size);
FUSELAGE_STRUCT(names::doubled, once, twice);
FUSELAGE_STRUCT(names::spaced, a, b, c);
FUSELAGE_STRUCT(names::spaced::inner, d);
FUSELAGE_STRUCT(names::fraction, top, bottom);
FUSELAGE_STRUCT(names::a::params, x, y);
FUSELAGE_STRUCT(names::b::params, y, x);

namespace names {

TEST_CASE("a source functor's structs start and are built as on the host") {
  const fl::vector<spaced> items{{1, 2, 3}};
  const auto use = FUSELAGE_LAMBDA([](const spaced* s, interval given) {
    box unbraced;
    const built made(given.high, 0.5);
    const spaced::inner nested{s->b};
    return std::array<float, 8>{fminf(box{}.low, 5),    box{1}.sides[1] + 0.0F, unbraced.sides[0] + 0.0F,
                                built().x + built{}.y,  made.x + made.y,        nested.d + 0.0F,
                                doubled{}.twice + 0.0F, checked().size + 0.0F};
  });
  CHECK(fl::eval(fl::full(1, std::tuple{items.data(), interval(9, 4)}) | fl::map(use))[0] ==
        std::array<float, 8>{5, -4, 3, 1, 9.5, 2, 2, 1});
}

TEST_CASE("a struct that FUSELAGE_FUNCTOR defines has all its members in a kernel") {
  const auto reciprocal = FUSELAGE_LAMBDA([](int v) { return fraction(2, 2 * v + 2) + fraction(); });
  const fraction sum = (fl::iota<int>(3) | fl::map(reciprocal) |
                        fl::reduce(FUSELAGE_LAMBDA([](fraction x, fraction y) { return x + y; })))
                           .get();
  CHECK(std::pair(sum.top, sum.bottom) == std::pair(11, 6));
}

TEST_CASE("a name in a source functor means the type that it means on the host") {
  const auto all = fl::fork(a::scale{{100, 1}}, b::scale{{1, 100}}, b::local, by_mode(mode::subtract),
                            fl::chain([](auto v) { return fl::make<b::params>(v, 0); }, b::helped));
  CHECK(fl::eval(fl::full(1, 5) | fl::map(all))[0] == std::tuple{500, 500, 13, 4, 5});
}

TEST_CASE("what a kernel cannot do as the host does is refused, with the remedy") {
  const char* define_it = "define it with FUSELAGE_FUNCTOR";
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) { return interval{v, -1}.low; })), define_it);
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) { return checked{v}.size; })), define_it);
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) { return doubled{v}.twice; })), define_it);
  CHECK_MENTIONS(refusal(c::scale{{1, 100}}), "`params` means names::c::params here");
  using b::params;
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) { return params{v, 0}.y; })), "with its namespaces");
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) { return rank(v) < second ? first : second; })), "operators of");
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) {
                   static int calls = 0;
                   return v + calls++;
                 })),
                 "static variable calls");
  CHECK_MENTIONS(refusal(with_static{}), "static variable bias");
  CHECK_MENTIONS(refusal(FUSELAGE_LAMBDA([](int v) { return static_cast<int>(half(v)); })),
                 "outside a functor's own text");
}

TEST_CASE("a mistake in a source functor is shown in a few lines") {
  const std::string message = refusal(fl::cuda_function<int(int)>("f", "int f(int v) {\n  return v + outside;\n}"));
  CHECK_MENTIONS(message, "has a mistake.\nline 2: error");
  CHECK_MENTIONS(message, ">   2    return v + outside;\n");
  CHECK(occurrences(message, "\n") < 12);
}

}  // namespace names
