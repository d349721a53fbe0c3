// A stage is a value that `|` applies to a sequence, or joins to another stage.
#pragma once

#include <fuselage/detail/axes.hpp>
#include <fuselage/detail/host_state.hpp>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/detail/operation.hpp>
#include <utility>

namespace fuselage {

namespace detail {

/// `apply` takes any lazy value.
template <class Apply>
struct stage {
  Apply apply;

  template <lazy X>
  friend auto operator|(const X& x, const stage& next) {
    return next.apply(x);
  }
};

template <class Apply>
stage(Apply) -> stage<Apply>;

template <class First, class Then>
auto operator|(stage<First> first, stage<Then> then) {
  return stage{[first = std::move(first), then = std::move(then)](const auto& x) { return x | first | then; }};
}

/// A stage that makes no sense on a single value.
template <class Apply>
auto sequence_stage(Apply apply) {
  return stage{[apply = std::move(apply)]<class X>(const X& x) {
    if constexpr (sequence<X>) {
      return apply(x);
    } else if constexpr (any_tensor<X>) {
      static_assert(never<X>,
                    "fuselage: this stage takes one axis, but is given several. Write x | fl::along(axis, stage), or "
                    "x | fl::flatten() | stage.");
      return x;
    } else {
      static_assert(
          never<X>,
          "fuselage: this stage takes a sequence, but is given a single value. Move it before the reduction.");
      return x;
    }
  }};
}

/// One that also takes a tensor, as the sequence of all its items.
template <class Apply>
auto whole_stage(Apply apply) {
  return stage{[on_sequence = sequence_stage(std::move(apply))]<class X>(const X& x) {
    if constexpr (tensor_rank < X >> 1) {
      return on_sequence.apply(access::wrap<expr<value_t<X>>>(make_flat(access::node(x))));
    } else {
      return on_sequence.apply(x);
    }
  }};
}

/// What `record` gives: the map of a user's functor, which is refused if it depends on host state that changes.
template <class Record>
auto record_repeatable(const Record& record) {
  auto first = record();
  detail::check_repeats(length_of(*access::node(first)), first, record);
  return first;
}

template <class X>
inline constexpr bool is_stage = false;
template <class Apply>
inline constexpr bool is_stage<stage<Apply>> = true;

/// Refuses what is not an integer sequence, where indices are wanted.
template <class X>
constexpr bool check_indices() {
  constexpr bool integers = requires {
    requires sequence<X> && std::is_integral_v<value_t<X>> && !std::is_same_v<value_t<X>, bool>;
  };
  static_assert(integers, "fuselage: indices are a sequence of integers. Convert them with fl::cast<int>.");
  return integers;
}

}  // namespace detail

template <detail::lazy X, class F>
requires(!detail::operand<F> && !detail::is_stage<F>) X operator|(const X& x, const F&) {
  static_assert(
      detail::never<F>,
      "fuselage: the right of `|` is a stage. Write x | fl::map(functor), or x | fl::sum() with its brackets.");
  return x;
}

}  // namespace fuselage
