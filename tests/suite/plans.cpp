// What fuses, and what `explain` tells of it.
#include <sstream>

#include "checks.hpp"

namespace {

/// The kernel's own text, after the library's parts.
template <class... X>
std::string body_of(const X&... x) {
  const std::string source = fl::explain(x...).kernels().at(0).cuda_source();
  return source.substr(source.rfind("extern \"C\""));
}

}  // namespace

TEST_CASE("maps, views, gathers, scatters, stores and reductions fuse") {
  const fl::vector<int> x(8);
  const fl::vector<int> at(8);
  fl::vector<int> a(8);
  fl::vector<int> b(8);
  fl::vector<int> c(8);
  const auto y = fl::concat(x * 2, x + 1) | fl::reverse() | fl::slice(1, 16, 2) | fl::gather(at + 1);
  CHECK(kernel_count(y | fl::store(a), (y + 1) | fl::store(b), y | fl::scatter(at, c), y | fl::sum(), x | fl::argmin(),
                     y) == 1);
}

TEST_CASE("a cut has its reason") {
  fl::vector<float> x(8);
  const fl::plan broadcast = fl::explain(x - (x | fl::max()));
  REQUIRE(broadcast.kernels().size() == 2);
  CHECK(broadcast.kernels()[0].cut_reason().empty());
  CHECK_MENTIONS(broadcast.kernels()[1].cut_reason(), "max");
  CHECK(broadcast.bytes_moved() == 3 * 8 * sizeof(float));

  const fl::plan overlap = fl::explain(x | fl::reverse() | fl::store(x));
  REQUIRE(overlap.kernels().size() == 2);
  CHECK_MENTIONS(overlap.kernels()[1].cut_reason(), "overlap");
  CHECK(kernel_count((x + 1) | fl::store(x)) == 1);

  const fl::plan lengths = fl::explain(fl::iota(2), fl::iota(3));
  REQUIRE(lengths.kernels().size() == 2);
  CHECK_MENTIONS(lengths.kernels()[1].cut_reason(), "length");

  std::ostringstream text;
  text << broadcast;
  CHECK_MENTIONS(text.str(), "2 kernels, 96 bytes moved");
  CHECK_MENTIONS(text.str(), broadcast.kernels()[1].cut_reason().c_str());
  CHECK_MENTIONS(text.str(), "bytes of arguments");
}

TEST_CASE("a shared subexpression is computed once, and dead code is dropped") {
  const fl::vector<float> x(8);
  const fl::vector<float> unused(8);
  const auto wave = [](auto v, auto other) { return std::tuple{fl::sin(v), fl::cos(other)}; };
  const auto y = fl::zip(x, unused) | fl::map(wave) | fl::map([](auto first, auto) { return first; });
  const std::string body = body_of(y + fl::sin(x), y | fl::sum());
  CHECK(occurrences(body, "sinf(") == 1);
  CHECK(occurrences(body, "cosf(") == 0);
  CHECK(fl::explain(y).bytes_moved() == 2 * 8 * sizeof(float));
}

TEST_CASE("each buffer is passed once") {
  const fl::vector<float> x(8);
  const auto look_up = [s = fl::span(x)](auto v) { return v + s[0] + s[1]; };
  CHECK(occurrences(body_of((x * x + (x | fl::reverse())) | fl::map(look_up) | fl::map(look_up)), "const float*") == 1);
}

TEST_CASE("captured numbers are arguments, and the others are compiled in") {
  const fl::vector<int> x(8);
  const int k = x[0] + 12345;
  CHECK(occurrences(body_of(x | fl::map([](auto v) { return v + 12345; })), "12345") == 1);
  CHECK(occurrences(body_of(x + fl::literal(k)), "12345") == 1);
  CHECK(occurrences(body_of(x | fl::map([k](auto v) { return v + k; })), "12345") == 0);
  CHECK(occurrences(body_of(x + k), "12345") == 0);
}

TEST_CASE("explain runs nothing") {
  fl::vector<int> x{1};
  const fl::counts before = fl::counters();
  CHECK(kernel_count((x + 1) | fl::store(x)) == 1);
  CHECK(fl::counters().launches == before.launches);
  CHECK(fl::counters().compiles == before.compiles);
  CHECK(x[0] == 1);
}

TEST_CASE("a label names a value in the plan, the source and the graph") {
  const fl::vector<float> x(8);
  const auto y = ((x | fl::label("price")) * 2.0F) | fl::label("doubled");
  CHECK_MENTIONS(body_of(y + y), "price");
  CHECK_MENTIONS(body_of(y + y), "doubled");
  CHECK(fl::explain(y).dot().starts_with("digraph"));
  CHECK_MENTIONS(fl::explain(y).dot(), "doubled");
}

TEST_CASE("any label stays text") {
  const fl::vector<int> x{1};
  for (const std::string& text : std::vector<std::string>{"*/ \"quoted\"\n#error",
                                                          "back\\",
                                                          "int",
                                                          "size",
                                                          "v0",
                                                          "",
                                                          "9 größe",
                                                          {"nul\0!", 5},
                                                          std::string(5000, 'x')}) {
    CHECK((((x | fl::label(text)) + 1) | fl::label(text) | fl::sum() | fl::label(text)).get() == 2);
  }
  CHECK_MENTIONS(fl::explain(x | fl::label("a\"b\\")).dot(), R"(a\"b\\)");
}

#if FUSELAGE_HAS_CUDA
TEST_CASE("PTX and resources need no GPU" * doctest::test_suite("nvrtc")) {
  const fl::vector<float> x(8);
  const fl::planned_kernel map = fl::explain(x * x + x).kernels()[0];
  const std::string ptx = map.ptx("sm_75");
  CHECK_MENTIONS(ptx, ".target sm_75");
  CHECK_MENTIONS(ptx, "ld.global.nc.v4");
  CHECK_MENTIONS(ptx, "st.global.v4");
  CHECK(occurrences(ptx, "fma.") == 0);
  CHECK(map.resources().registers > 0);

  const fl::kernel_resources sum = fl::explain(x | fl::sum()).kernels()[0].resources("sm_90");
  CHECK(sum.shared_bytes > 0);
  CHECK(sum.spill_bytes == 0);
  for (const char* target : {"sm_10", "sm_91", "hopper", "sm_90 -G"})
    CHECK_MENTIONS(message_of([&] { map.ptx(target); }), "sm_75, sm_80");
}
#endif
