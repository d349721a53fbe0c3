// Gathers and scatters with several indices for each item, and one pointer for them all.
#pragma once

#include <array>
#include <fuselage/effects.hpp>
#include <tuple>
#include <utility>

namespace fuselage {

namespace detail {

/// Nested tuples, pairs and arrays of integers, with a T in the place of each integer.
template <class Indices, class T>
struct with_items {
  static_assert(std::is_integral_v<Indices> && !std::is_same_v<Indices, bool>,
                "fuselage: indices are integers, in tuples, pairs or arrays. Convert them with fl::cast<int>.");
  using type = T;
};
template <class Indices, class T>
using with_items_t = typename with_items<Indices, T>::type;

template <template <class...> class Product, class... X, class T>
requires is_product<Product<X...>>
struct with_items<Product<X...>, T> : std::type_identity<Product<with_items_t<X, T>...>> {
};
template <class X, std::size_t N, class T>
struct with_items<std::array<X, N>, T> : std::type_identity<std::array<with_items_t<X, T>, N>> {};

template <class Indices>
auto positions_in(const Indices& indices) {
  auto ids = flatten(indices);
  for (value_id& id : ids) id = trace_cast(type::i64, id);
  return ids;
}

}  // namespace detail

/// For each tuple of indices, the items at them, nested as the indices are.
template <detail::sequence Indices>
auto multi_gather(const Indices& indices) {
  using namespace detail;
  return sequence_stage([at = expr<value_t<Indices>>(indices)]<class X>(const X& x) {
    const auto fetch = [&](const auto& own) {
      constexpr std::uint32_t leaves = forms_of<value_t<X>>::leaves;
      const table_id table = trace_table(access::node(x));
      const auto positions = positions_in(own);
      return assemble<with_items_t<value_t<Indices>, value_t<X>>>(
          [&](std::uint32_t leaf) { return trace_load(table, positions[leaf / leaves], leaf % leaves, true); });
    };
    return lift("multi_gather", fetch, at);
  });
}

/// Its writing twin: each part of item i goes to `out` at the matching part of `indices[i]`.
/// Where an index repeats, any of its parts may win, member by member.
template <detail::sequence Indices, class Out>
auto multi_scatter(const Indices& indices, Out&& out) {
  using namespace detail;
  check_flat_outputs<Out>();
  using T = value_t<std::remove_cvref_t<Out>>;
  using parts = with_items_t<value_t<Indices>, T>;
  return sequence_stage(
      [at = expr<value_t<Indices>>(indices), to = access::wrap<span<T>>(access::memory(out))](const auto& x) {
        const auto write = [&](const auto& item, const auto& own) {
          const auto leaves = flatten(item);
          auto next = leaves.begin();
          for (const value_id position : positions_in(own))
            to[val<std::int64_t>(from_id{position})] = assemble<T>([&](std::uint32_t) { return *next++; });
        };
        return run_each("multi_scatter", write, access::wrap<expr<parts>>(node_as<parts>(x)), at);
      });
}

}  // namespace fuselage
