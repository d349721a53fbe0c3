// The statements that random programs are made of. Each draws its operands from numbers that are fixed beforehand, so
// it does the same however it is run.
#pragma once

#include <array>
#include <functional>
#include <numeric>

#include "counting.hpp"

namespace random_statements {

using word = unsigned;
using words = std::vector<word>;

/// The last of each kind is a temporary, which starts each list empty and dies at its end.
struct variables {
  std::array<fl::vector<word>, 4> vectors;
  std::array<stl::device_vector<word>, 4> thrust_vectors;
  std::array<fl::vector<word>, 2> filtered;
  std::array<fl::scalar<word>, 2> scalars;
  words seen;  ///< What the host has read.
};

class operands {
 public:
  operands(variables& of, unsigned seed) : all(of), bits_(seed) {}

  word number() { return bits_(); }
  std::int64_t below(std::int64_t end) { return end > 0 ? static_cast<std::int64_t>(bits_() % end) : 0; }

  fl::vector<word>& vector() { return all.vectors[below(4)]; }
  stl::device_vector<word>& thrust_vector() { return all.thrust_vectors[below(4)]; }
  fl::vector<word>& filtered() { return all.filtered[below(2)]; }
  fl::scalar<word>& scalar() { return all.scalars[below(2)]; }
  fl::span<word> whole() { return below(2) == 0 ? fl::span(vector()) : fl::span(thrust_vector()); }

  /// Ranges of one length, which may overlap. Most often they are whole.
  template <std::size_t N>
  std::array<fl::span<word>, N> ranges() {
    std::array<fl::span<word>, N> found;
    for (fl::span<word>& each : found) each = whole();
    const std::int64_t length = shortened(std::ranges::min(found, {}, &fl::span<word>::size).size());
    for (fl::span<word>& each : found) each = each.subspan(below(each.size() - length + 1), length);
    return found;
  }

  /// Where they start in two different `device_vector`s, and their length.
  auto iterators() {
    const std::int64_t first = below(4);
    stl::device_vector<word>& a = all.thrust_vectors[first];
    stl::device_vector<word>& b = all.thrust_vectors[(first + 1 + below(3)) % 4];
    const std::int64_t length = shortened(std::min(std::ssize(a), std::ssize(b)));
    const auto in_a = a.begin() + below(std::ssize(a) - length + 1);
    return std::tuple{in_a, b.begin() + below(std::ssize(b) - length + 1), length};
  }

  variables& all;

 private:
  std::int64_t shortened(std::int64_t length) { return below(3) == 0 ? below(length + 1) : length; }

  std::mt19937 bits_;
};

enum class needs { nothing, other_lengths, the_host };

struct statement_kind {
  const char* name;
  needs also;
  void (*run)(operands&);
};

inline auto mixed_with(word k) {
  return [k](auto v) { return v * 5U + k; };
}

inline auto unlike(word k) {
  return [k](auto v) { return (v >> 3) % 3U != k % 3U; };
}

inline fl::expr<std::int64_t> rotation(std::int64_t length, std::int64_t by) {
  return (fl::iota(length) + by) % std::max<std::int64_t>(length, 1);
}

// clang-format off
inline const std::vector<statement_kind> all_kinds{
  {"add", needs::nothing, [](operands& x) {
    const auto [a, b, to] = x.ranges<3>();
    fl::eval((a * x.number() + b) | fl::store(to));
  }},
  {"reverse", needs::nothing, [](operands& x) { const auto [a, to] = x.ranges<2>(); fl::eval(a | fl::reverse() | fl::store(to)); }},
  {"scan", needs::nothing, [](operands& x) { const auto [a, to] = x.ranges<2>(); fl::eval(a | fl::scan(fl::plus) | fl::store(to)); }},
  {"stencil", needs::nothing, [](operands& x) {
    const auto [a, to] = x.ranges<2>();
    fl::eval(a | fl::stencil(fl::edge::wrap, -1, 1) | fl::map(fl::minus) | fl::store(to));
  }},
  {"gather", needs::nothing, [](operands& x) {
    const auto [a, to] = x.ranges<2>();
    fl::eval(a | fl::gather(rotation(a.size(), x.below(9))) | fl::store(to));
  }},
  {"scatter", needs::nothing, [](operands& x) {
    const auto [a, to] = x.ranges<2>();
    fl::eval((a + 1U) | fl::scatter(rotation(a.size(), x.below(9)), to));
  }},
  {"atomics", needs::nothing, [](operands& x) {
    const fl::span<word> a = x.whole();
    const fl::span<word> to = x.whole();
    const auto length = static_cast<word>(to.size());
    if (length > 0) fl::eval(a | fl::for_each([=](auto v) { fl::atomic_add(to[v % length], v); }));
  }},
  {"two stores", needs::nothing, [](operands& x) {
    const auto [a, b] = x.ranges<2>();
    fl::eval((a + 1U) | fl::store(b), (b ^ a) | fl::store(a), fl::unchecked);
  }},
  {"grid", needs::nothing, [](operands& x) {
    const auto [a, unused] = x.ranges<2>();
    const auto bump = [items = a, by = &x.scalar()](auto thread) { items[thread.index()] += *by; };
    if (!a.empty()) fl::eval(fl::kernel(fl::grid{a.size(), 1}, bump));
  }},
  {"transpose", needs::nothing, [](operands& x) {
    const auto [a, to] = x.ranges<2>();
    const std::int64_t half = a.size() / 2;
    const fl::tensor_span<word, 2> matrix(to.subspan(0, 2 * half), fl::shape{half, 2});
    fl::eval(a.subspan(0, 2 * half) | fl::reshape(fl::shape{2, half}) | fl::transpose() | fl::store(matrix));
    if (half > 0) fl::eval(fl::full(1, 3U) | fl::store(matrix.slice(1, 1, 2)));
  }},
  {"unzip", needs::nothing, [](operands& x) {
    const auto [a, b] = x.ranges<2>();
    const std::int64_t half = a.size() / 2;
    fl::eval(fl::zip(b, b + 1U) | fl::slice(0, half) | fl::store(a.subspan(half, half), a.subspan(0, half)));
  }},
  {"store_prefix", needs::nothing, [](operands& x) {
    const auto [a, to] = x.ranges<2>();
    const auto count = a | fl::filter(unlike(x.number())) | fl::store_prefix(to);
    x.scalar() = count;
  }},
  {"sum", needs::nothing, [](operands& x) { const auto total = x.whole() | fl::sum(); x.scalar() = total; }},
  {"set scalar", needs::nothing, [](operands& x) { const word k = x.number(); x.scalar() = k; }},
  {"swap scalars", needs::nothing, [](operands& x) { std::swap(x.all.scalars[0], x.all.scalars[1]); }},
  {"capture scalar", needs::nothing, [](operands& x) {
    const auto [a, to] = x.ranges<2>();
    fl::eval(a | fl::map([&by = x.scalar()](auto v) { return v ^ by; }) | fl::store(to));
  }},
  {"filter", needs::nothing, [](operands& x) {
    const fl::span<word> a = x.whole();
    const auto kept = a | fl::filter(unlike(x.number()));
    x.filtered() = kept;
  }},
  {"filter again", needs::nothing, [](operands& x) {
    const auto keeps = unlike(x.number());
    const auto kept = x.filtered() | fl::filter(keeps);
    x.filtered() = kept;
  }},
  {"map filtered", needs::nothing, [](operands& x) { fl::vector<word>& v = x.filtered(); v = v | fl::map(mixed_with(x.number())); }},
  {"sum filtered", needs::nothing, [](operands& x) { const auto total = x.filtered() | fl::sum(); x.scalar() = total; }},
  {"swap filtered", needs::nothing, [](operands& x) { std::swap(x.all.filtered[0], x.all.filtered[1]); }},

  {"transform", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); stl::transform(a, a + n, b, mixed_with(x.number())); }},
  {"copy", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); stl::copy(a, a + n, b); }},
  {"fill", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); stl::fill(a, a + n, x.number()); }},
  {"for_each", needs::nothing, [](operands& x) {
    const auto [a, b, n] = x.iterators();
    stl::for_each(a, a + n, [k = x.number()](auto& v) { v += k; });
  }},
  {"transform_if", needs::nothing, [](operands& x) {
    const auto [a, b, n] = x.iterators();
    const word k = x.number();
    stl::transform_if(a, a + n, b, mixed_with(k), unlike(k));
  }},
  {"swap_ranges", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); stl::swap_ranges(a, a + n, b); }},
  {"stl::reverse", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); stl::reverse(a, a + n); }},
  {"stl::gather", needs::nothing, [](operands& x) {
    const auto [a, b, n] = x.iterators();
    const auto places = rotation(n, x.below(9));
    stl::gather(places.begin(), places.end(), a, b);
  }},
  {"sort_by_key", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); stl::stable_sort_by_key(a, a + n, b); }},
  {"set item", needs::nothing, [](operands& x) { const auto [a, b, n] = x.iterators(); if (n > 0) *a = x.number(); }},
  {"upload", needs::nothing, [](operands& x) {
    const auto [a, b, n] = x.iterators();
    words items(n);
    std::iota(items.begin(), items.end(), x.number());
    stl::copy(items.begin(), items.end(), a);
  }},

  {"assign", needs::other_lengths, [](operands& x) { const auto value = x.whole() + 7U; x.vector() = value; }},
  {"new vector", needs::other_lengths, [](operands& x) { fl::vector<word> made(x.whole().size()); x.vector() = std::move(made); }},
  {"copy vector", needs::other_lengths, [](operands& x) { const fl::vector<word>& from = x.vector(); x.vector() = from; }},
  {"swap", needs::other_lengths, [](operands& x) { fl::vector<word>& a = x.vector(); std::swap(a, x.vector()); }},
  {"new device_vector", needs::other_lengths, [](operands& x) { stl::device_vector<word> made(x.whole().size()); x.thrust_vector() = std::move(made); }},
  {"copy device_vector", needs::other_lengths, [](operands& x) { const auto& from = x.thrust_vector(); x.thrust_vector() = from; }},
  {"swap device_vectors", needs::other_lengths, [](operands& x) { auto& a = x.thrust_vector(); a.swap(x.thrust_vector()); }},
  {"resize", needs::other_lengths, [](operands& x) { auto& a = x.thrust_vector(); a.resize(x.below(2 * std::ssize(a) + 2)); }},
  {"insert", needs::other_lengths, [](operands& x) { auto& a = x.thrust_vector(); a.insert(a.begin() + x.below(std::ssize(a) + 1), 2, 9U); }},

  {"read item", needs::the_host, [](operands& x) { const auto [a, b, n] = x.iterators(); if (n > 0) x.all.seen.push_back(*a); }},
  {"read scalar", needs::the_host, [](operands& x) { x.all.seen.push_back(x.scalar().get()); }},
  {"read length", needs::the_host, [](operands& x) { x.all.seen.push_back(x.filtered().size()); }},
  {"reduce", needs::the_host, [](operands& x) { const auto [a, b, n] = x.iterators(); x.all.seen.push_back(stl::reduce(a, a + n)); }},
  {"copy_if", needs::the_host, [](operands& x) {
    const auto [a, b, n] = x.iterators();
    x.all.seen.push_back(stl::copy_if(a, a + n, b, unlike(x.number())) - b);
  }},
  {"distinct", needs::the_host, [](operands& x) { const auto few = (x.whole() % 50U) | fl::distinct(); x.filtered() = few; }},
  {"join", needs::the_host, [](operands& x) {
    const auto key = [](auto v) { return v % 64U; };
    const auto table = fl::eval(fl::lookup_table(x.filtered(), key));
    const auto found = x.whole() | fl::semi_join(table, key);
    x.filtered() = found;
  }},
  {"raw pointer", needs::the_host, [](operands& x) {
    const fl::span<word> a = x.whole();
    const fl::span<word> wrapped(a.data(), a.size());
    fl::eval((wrapped * 3U) | fl::store(wrapped));
  }},
};
// clang-format on

}  // namespace random_statements
