// Lazy arrays of one to eight axes.
#pragma once

#include <algorithm>
#include <fuselage/detail/axes.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/shape.hpp>
#include <vector>

namespace fuselage {

namespace detail {

template <std::size_t N>
shape<N> shape_from(per_axis extents) {
  std::array<std::int64_t, N> all{};
  std::copy_n(extents.begin(), N, all.begin());
  return shape<N>(all);
}

template <std::size_t N>
constexpr bool check_rank() {
  static_assert(N >= 1 && N <= max_axes, "fuselage: a tensor has one to eight axes. Merge some with fl::reshape.");
  return true;
}

}  // namespace detail

/// An array of T that is yet to be computed. One with a single axis is also a sequence.
template <class T, std::size_t N>
class tensor_expr : public detail::handle {
  static_assert(detail::check_rank<N>());

 public:
  using value_type = T;

  /// Throws if only the device knows the length.
  template <detail::has_axes X>
  requires(std::is_same_v<detail::value_t<X>, T>&& detail::axes_of<X> == N) tensor_expr(const X& x)
      : tensor_expr(detail::access::node(x)) {}

  fuselage::shape<N> shape() const { return detail::shape_from<N>(detail::extents_of(*node())); }
  std::int64_t size() const { return detail::length_of(*node()); }

  /// Evaluates, waits and copies, in row-major order.
  std::vector<T> to_host() const { return detail::to_host<T>(detail::variable(detail::evaluate(node())).whole()); }

 private:
  friend detail::access;
  explicit tensor_expr(detail::node_ptr root) : handle(detail::with_known_length(std::move(root))) {}
};

template <detail::has_axes X>
tensor_expr(const X&) -> tensor_expr<detail::value_t<X>, detail::axes_of<X>>;

}  // namespace fuselage
