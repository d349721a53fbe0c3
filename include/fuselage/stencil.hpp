// Each item with its neighbours, in one to three dimensions.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <fuselage/detail/stage.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/reductions.hpp>
#include <fuselage/tensor_expr.hpp>
#include <tuple>

namespace fuselage {

/// A step in each dimension of a `shape`, of less than 2^30 either way. It is compiled in.
template <std::size_t N>
struct offset {
  constexpr offset() = default;
  template <std::integral... X>
  requires(sizeof...(X) == N) constexpr offset(X... step) : steps{static_cast<std::int64_t>(step)...} {}

  std::array<std::int64_t, N> steps{};
};
template <class... X>
offset(X...) -> offset<sizeof...(X)>;

namespace detail {

template <class Fill = no_start>
struct edge_rule {
  edge_kind kind;
  Fill fill = {};
};

template <class T, class>
using once_for = T;

template <class T, class Fill>
node_ptr fill_node(const Fill& fill) {
  if constexpr (single<Fill>) {
    const auto fitted = [](const auto& value) { return convert_checked<T, true>(narrowing::edge_constant, value); };
    return std::is_same_v<value_t<Fill>, T> ? access::node(fill) : access::node(lift("cast", fitted, fill));
  } else {
    if constexpr (same_shape<Fill, T>) convert_checked<T, false>(narrowing::edge_constant, fill);
    return start_node<T>(fill);
  }
}

/// `Taps` is the element for items of type T.
template <class Taps, class Result = expr<Taps>, class X, std::size_t N, class Fill, std::size_t K>
Result apply_stencil(const X& x, const shape<N>* of, const edge_rule<Fill>& edge,
                     const std::array<offset<N>, K>& offsets) {
  static_assert(N >= 1 && N <= 3 && K > 0, "fuselage: a stencil has one to three dimensions, and at least one offset.");
  std::array<std::int64_t, N * K> steps{};
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = offsets[i / N].steps[i % N];
  return access::wrap<Result>(make_stencil(access::node(x), layout_of<Taps>(), N,
                                           of != nullptr ? of->extents.data() : nullptr, edge.kind,
                                           fill_node<value_t<X>>(edge.fill), steps));
}

/// Over a tensor's own shape.
template <class Taps, class X, std::size_t N, class Fill, std::size_t K>
auto stencil_of_tensor(const X& x, const edge_rule<Fill>& edge, const std::array<offset<N>, K>& offsets) {
  if constexpr (axes_of<X> == N) {
    const shape<N> own = tensor_expr(x).shape();
    return apply_stencil<Taps, tensor_expr<Taps, N>>(x, &own, edge, offsets);
  } else {
    static_assert(never<X>, "fuselage: an fl::offset has a step for each axis. Use fl::reshape, or give an fl::shape.");
    return x;
  }
}

}  // namespace detail

/// What a stencil finds past an edge.
namespace edge {

/// The nearest item.
inline constexpr detail::edge_rule<> clamp{detail::edge_kind::clamp};

/// The items from the other side.
inline constexpr detail::edge_rule<> wrap{detail::edge_kind::wrap};

/// Nothing: the result leaves out each item that lacks a neighbour, and so has a smaller shape.
inline constexpr detail::edge_rule<> valid{detail::edge_kind::valid};

/// A host value or a scalar, which must fit the items' type.
template <class X>
auto constant(const X& value) {
  return detail::edge_rule<decltype(detail::kept_start(value))>{detail::edge_kind::constant, detail::kept_start(value)};
}

}  // namespace edge

/// For each item, the tuple of the items at these offsets from it.
template <class Fill, std::integral... Step>
auto stencil(const detail::edge_rule<Fill>& edge, Step... step) {
  return detail::sequence_stage([=]<class X>(const X& x) {
    using taps = std::tuple<detail::once_for<detail::value_t<X>, Step>...>;
    return detail::apply_stencil<taps, expr<taps>, X, 1>(x, nullptr, edge,
                                                         std::array<offset<1>, sizeof...(Step)>{step...});
  });
}

/// The same for a tensor of up to three axes.
template <class Fill, std::size_t N, std::size_t... Dimensions>
auto stencil(const detail::edge_rule<Fill>& edge, const offset<N>& first, const offset<Dimensions>&... rest) {
  static_assert(((Dimensions == N) && ...), "fuselage: each fl::offset of a stencil has as many steps.");
  return detail::stage{[=]<class X>(const X& x) {
    using taps = std::tuple<detail::value_t<X>, detail::once_for<detail::value_t<X>, offset<Dimensions>>...>;
    return detail::stencil_of_tensor<taps>(x, edge, std::array{first, rest...});
  }};
}

template <class Fill, std::size_t N, std::size_t K>
auto stencil(const detail::edge_rule<Fill>& edge, const std::array<offset<N>, K>& offsets) {
  return detail::stage{[=]<class X>(const X& x) {
    return detail::stencil_of_tensor<std::array<detail::value_t<X>, K>>(x, edge, offsets);
  }};
}

/// The same over a shape, which must have as many items as the sequence.
template <std::size_t N, class Fill, std::size_t... Dimensions>
auto stencil(const shape<N>& of, const detail::edge_rule<Fill>& edge, const offset<Dimensions>&... to) {
  static_assert(((Dimensions == N) && ...), "fuselage: an fl::offset has a step for each extent of the fl::shape.");
  return detail::sequence_stage([=]<class X>(const X& x) {
    using taps = std::tuple<detail::once_for<detail::value_t<X>, offset<Dimensions>>...>;
    if constexpr (((Dimensions == N) && ...)) {
      return detail::apply_stencil<taps>(x, &of, edge, std::array<offset<N>, sizeof...(Dimensions)>{to...});
    } else {
      return x;
    }
  });
}

/// With an array of offsets, the neighbours come as an array.
template <std::size_t N, class Fill, std::size_t K>
auto stencil(const shape<N>& of, const detail::edge_rule<Fill>& edge, const std::array<offset<N>, K>& offsets) {
  return detail::sequence_stage([=]<class X>(const X& x) {
    return detail::apply_stencil<std::array<detail::value_t<X>, K>>(x, &of, edge, offsets);
  });
}

}  // namespace fuselage
