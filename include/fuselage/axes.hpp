// Stages that rearrange a tensor's axes, and pipelines along them. No view takes any memory.
// A sequence counts as a tensor with one axis, and an axis below 0 counts back from the last.
#pragma once

#include <array>
#include <fuselage/detail/stage.hpp>
#include <fuselage/sources.hpp>
#include <fuselage/tensor_expr.hpp>
#include <numeric>
#include <utility>

namespace fuselage {

namespace detail {

/// A stage that makes no sense on a single value.
template <class Apply>
auto tensor_stage(Apply apply) {
  return stage{[apply = std::move(apply)]<class X>(const X& x) {
    if constexpr (has_axes<X>) {
      return apply(x);
    } else {
      static_assert(never<X>,
                    "fuselage: this stage takes a tensor, but is given a single value. Move it before the reduction.");
      return x;
    }
  }};
}

template <class Pipeline, class X>
auto apply_pipeline(const Pipeline& f, const X& x) {
  if constexpr (is_stage<Pipeline>) {
    return x | f;
  } else {
    return f(x);
  }
}

}  // namespace detail

/// The same items in row-major order, under a shape that has as many.
template <std::size_t N>
auto reshape(const shape<N>& to) {
  using namespace detail;
  return tensor_stage([to]<class X>(const X& x) {
    return access::wrap<tensor_expr<value_t<X>, N>>(make_reshape(access::node(x), to.extents));
  });
}

/// The sequence of all items, in row-major order.
inline auto flatten() {
  using namespace detail;
  return tensor_stage([]<class X>(const X& x) { return access::wrap<expr<value_t<X>>>(make_flat(access::node(x))); });
}

/// Axis k of the result is the k-th of these.
template <std::integral... Axis>
auto permute(Axis... axis) {
  using namespace detail;
  return tensor_stage([order = std::array{static_cast<std::int64_t>(axis)...}]<class X>(const X& x) {
    static_assert(sizeof...(Axis) == axes_of<X>, "fuselage: fl::permute names each axis once.");
    return access::wrap<tensor_expr<value_t<X>, axes_of<X>>>(make_permutation(access::node(x), order));
  });
}

/// The axes in reverse order.
inline auto transpose() {
  using namespace detail;
  return tensor_stage([]<class X>(const X& x) {
    std::array<std::int64_t, axes_of<X>> order{};
    std::iota(order.rbegin(), order.rend(), 0);
    return access::wrap<tensor_expr<value_t<X>, axes_of<X>>>(make_permutation(access::node(x), order));
  });
}

/// Adds an axis of extent 1, which has this place in the result.
inline auto new_axis(std::int64_t axis) {
  using namespace detail;
  return tensor_stage([axis]<class X>(const X& x) {
    return access::wrap<tensor_expr<value_t<X>, axes_of<X> + 1>>(make_new_axis(access::node(x), axis));
  });
}

/// For each item of a shape, the tuple of its indices, as std::int64_t.
template <std::size_t N>
auto indices(const shape<N>& of) {
  using namespace detail;
  return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    return zip(access::wrap<tensor_expr<std::int64_t, N>>(make_coordinates(of.extents, Axis))...);
  }
  (std::make_index_sequence<N>{});
}

/// The tensors one after another along an axis. Their other extents must be equal.
template <std::integral Axis, detail::has_axes A, detail::has_axes... Rest>
requires(sizeof...(Rest) > 0) auto concat(Axis axis, const A& first, const Rest&... rest) {
  using namespace detail;
  constexpr std::size_t axes = axes_of<A>;
  static_assert(((axes_of<Rest> == axes) && ...), "fuselage: fl::concat joins tensors of one rank. Use fl::new_axis.");
  const node_ptr model = with_known_length(access::node(first));
  const std::size_t joined = checked_axis(axis, axes);
  shape<axes> whole = shape_from<axes>(extents_of(*model));
  whole.extents[joined] = 0;
  const auto part = [&]<class X>(const X& x) {
    node_ptr own = with_known_length(access::node(x));
    check_length(whole.extents[joined] += extents_of(*own)[joined]);
    return access::wrap<expr<value_t<X>>>(make_part_to_join(std::move(own), *model, axis));
  };
  const auto all = fuselage::concat(part(first), part(rest)...);
  return access::wrap<tensor_expr<typename decltype(all)::value_type, axes>>(
      make_joined_parts(access::node(all), whole.extents, axis));
}

/// Applies a stage, or a function of an `expr`, to the items along some axes, at each position of the others.
/// Those items come in row-major order of the axes as they are listed. A single value removes the axes, and a sequence
/// takes their place. Only along one axis may it have another length.
template <std::integral Axis, std::size_t K, class Pipeline>
auto along(const std::array<Axis, K>& axes, Pipeline f) {
  using namespace detail;
  std::array<std::int64_t, K> chosen{};
  std::copy(axes.begin(), axes.end(), chosen.begin());
  return tensor_stage([chosen, f = std::move(f)]<class X>(const X& x) {
    static_assert(K >= 1 && K <= axes_of<X>, "fuselage: fl::along takes from one axis to all that the tensor has.");
    const node_ptr items = access::node(x);
    const node_ptr line = make_line(items, chosen);
    auto result = apply_pipeline(f, access::wrap<expr<value_t<X>>>(line));
    using Result = decltype(result);
    if constexpr (!sequence<Result> && !single<Result>) {
      static_assert(never<X>, "fuselage: the pipeline of fl::along gives a sequence or a single value.");
      return x;
    } else if constexpr (K == axes_of<X> && (single<Result> || K == 1)) {
      return result;
    } else {
      return access::wrap<tensor_expr<value_t<Result>, axes_of<X> - (single<Result> ? K : 0)>>(
          make_all_lines(items, chosen, line, access::node(result)));
    }
  });
}

template <class Pipeline>
auto along(std::int64_t axis, Pipeline f) {
  return fuselage::along(std::array{axis}, std::move(f));
}

}  // namespace fuselage
