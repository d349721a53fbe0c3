// Scans, filters and sorts over sizes, element types and inputs, and rows over widths. Each is checked against CUB's
// result.
#include "sweep.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "bench.hpp"
#include "ordering_peers.hpp"

FUSELAGE_STRUCT(affine, a, b);

namespace {

void report(const std::string& name, const action& theirs, const row& ours) {
  theirs();
  verify(ours);
  const auto ms = medians_of({theirs, ours.run}, time_once);
  fmt::print("{:<38} cub {:8.4f}  ours {:8.4f} ms  {:5.2f}x\n", name, ms[0], ms[1], ms[0] / ms[1]);
}

template <class T>
bool same(fl::span<const T> a, fl::span<const T> b) {
  const auto bytes = [](fl::span<const T> s) {
    return fl::span(reinterpret_cast<const char*>(s.data()), s.size() * sizeof(T));
  };
  return ((bytes(a) == bytes(b)) | fl::all()).get();
}

int prime_from(int least) {
  for (int divisor = 2; divisor * divisor <= least; ++divisor) {
    if (least % divisor == 0) return prime_from(least + 1);
  }
  return least;
}

/// Every other power of two, and beside each the next number and a prime at about 0.7 of it.
std::vector<int> sizes_between(int least_power, int greatest_power) {
  std::vector<int> sizes;
  for (int power = least_power; power <= greatest_power; power += 2)
    sizes.insert(sizes.end(), {prime_from((11 << (power - 2)) / 4 + 1), 1 << power, (1 << power) + 1});
  return sizes;
}

template <class T, class Make, class Op, class Key>
void sweep_type(Make make, Op combine, Key key) {
  for (const int size : sizes_between(12, 28)) {
    const fl::vector<T> in = random_bits(size, 3) | fl::map(make);
    fl::vector<T> theirs(size);
    fl::vector<T> ours(size);
    fl::scalar<std::int64_t> count;
    const std::string name = fmt::format("{:>2} B x {}", sizeof(T), size);
    report("scan " + name, cub_scan(in.data(), theirs.data(), size),
           {name, 0, [&] { ours = in | fl::scan(combine); }, [&] { return same<T>(ours, theirs); }});
    for (const unsigned limit : {3U, 128U, 253U}) {
      const auto kept = fl::filter([=](auto v) { return (key(v) & 255U) < limit; });
      report(fmt::format("copy_if {}, {:.0f}% kept", name, limit / 2.56),
             cub_copy_if(in.data(), theirs.data(), size, limit),
             {name, 0, [&] { count = in | kept | fl::store_prefix(ours); },
              [&] { return count.get() > 0 && same<T>(ours, theirs); }});
    }
  }
}

template <class T>
void sweep_numbers() {
  sweep_type<T>(
      fl::cast<T>, [](auto a, auto b) { return fl::cast<T>(a + b); }, [](auto v) { return v; });
}

template <class T>
void sweep_sorts() {
  for (const int size : sizes_between(12, 28)) {
    const auto bits = [size](std::uint64_t seed) { return fl::cast<T>(random_bits(size, seed)); };
    const std::vector<std::pair<std::string, fl::expr<T>>> inputs{
        {"uniform", bits(1)},
        {"skewed", fl::cast<T>(bits(1) & bits(2) & bits(3) & bits(4))},
        {"sorted", bits(1) | fl::sort()},
        {"all equal", fl::full(size, T{42})}};
    fl::vector<T> theirs(size);
    fl::vector<T> ours(size);
    for (const auto& [kind, items] : inputs) {
      const fl::vector<T> in = items;
      const std::string name = fmt::format("sort {} B x {}, {}", sizeof(T), size, kind);
      report(name, cub_sort(in.data(), theirs.data(), size),
             {name, 0, [&] { ours = in | fl::sort(); }, [&] { return same<T>(ours, theirs); }});
    }
  }
}

void print_sort_scratch(int power) {
  const int size = 1 << power;
  fl::vector<std::uint32_t> words = random_bits(size, 1);
  fl::vector<std::uint8_t> bytes = random_bits(size, 1);
  const auto copies = [size](auto& out, const auto& sorted, double item_bytes) {
    const std::int64_t before = fl::counters().allocated_bytes;
    out = sorted;
    return static_cast<double>(fl::counters().allocated_bytes - before) / item_bytes / size;
  };
  const auto positions = fl::zip(words, fl::iota<std::uint32_t>(size)) |
                         fl::sort_by([](auto key, auto) { return key; }) | fl::map([](auto, auto at) { return at; });
  fmt::print("scratch for 2^{}, in copies: 1 B {:.2f}, 4 B {:.2f}, argsort {:.2f}\n", power,
             copies(bytes, bytes | fl::sort(), 1), copies(words, words | fl::sort(), 4), copies(words, positions, 8));
}

}  // namespace

void print_sort_sweep() {
  fmt::print("\nSorts\n");
  sweep_sorts<std::uint8_t>();
  sweep_sorts<std::uint32_t>();
  sweep_sorts<std::uint64_t>();
  for (int power = 14; power <= 28; power += 2) print_sort_scratch(power);
}

void print_sweep() {
  fmt::print("\nSweep\n");
  sweep_numbers<std::uint8_t>();
  sweep_numbers<std::uint32_t>();
  sweep_numbers<std::uint64_t>();
  sweep_type<affine>([](auto bits) { return fl::make<affine>(bits | 1U, bits >> 9); },
                     [](auto f, auto g) { return fl::make<affine>(f.a * g.a, f.b * g.a + g.b); },
                     [](auto f) { return f.b; });
}

void print_width_sweep() {
  fmt::print("\nRows\n");
  for (const int width : sizes_between(2, 20)) {
    workload data((1 << 26) / width * width);
    const row softmax = softmax_row(data, width);
    report(fmt::format("softmax, rows of {}", width), cub_softmax(data.raw(), width), softmax);

    fl::vector<float> sums(data.x.size() / width);
    const auto run = [&] { sums = data.x | fl::per_row(width, [](auto row) { return row | fl::sum(); }); };
    const auto is_right = [&] {
      return (fl::abs(sums - fl::span(data.out).subspan(0, sums.size())) | fl::max()).get() < 0.02F;
    };
    report(fmt::format("sums, rows of {}", width), cub_row_sums(data.x.data(), data.out.data(), data.raw().size, width),
           {"sums", 0, run, is_right});
  }
}
