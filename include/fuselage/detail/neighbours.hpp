// An item's neighbours, and the runs of equal keys that they mark out.
#pragma once

#include <fuselage/reductions.hpp>
#include <fuselage/sources.hpp>
#include <tuple>
#include <utility>

namespace fuselage::detail {

/// The default equality: `==` on each number of an element, or an opaque class's own.
struct same_leaves {
  template <class X>
  requires has_opaque<plain_t<X>> val<bool>
  operator()(const X& a, const X& b) const { return linked_operator(host_equal_to{}, a, b); }

  template <class X>
  val<bool> operator()(const X& a, const X& b) const {
    const auto left = flatten(a);
    const auto right = flatten(b);
    val<bool> same = literal(true);
    for (std::size_t i = 0; i < left.size(); ++i)
      same = same &&
             val<bool>(from_id{trace_op(op::equal, type::boolean, trace_widened(left[i]), trace_widened(right[i]))});
    return same;
  }
};

inline val<std::int64_t> own_position() { return val<std::int64_t>(from_id{trace_op(op::index, type::i64)}); }

template <class X>
expr<value_t<X>> keep(const char* name, const X& x, const expr<bool>& flags) {
  return access::wrap<expr<value_t<X>>>(make_filter(name, access::node(x), access::node(flags)));
}

/// `f(has_previous, previous, item)`, as a functor for `make_with_previous`.
template <class T, class F>
function_ptr trace_with_previous(const F& f) {
  using marked = std::tuple<bool, T>;
  const trace recording;
  const auto before = assemble_from<marked>(trace_parameters(*layout_of<marked>()));
  const auto item = assemble_from<T>(trace_parameters(*layout_of<T>()));
  return finish_with(recording, f(std::get<0>(before), std::get<1>(before), item));
}

/// Maps each item with such an `f`.
template <class X, class F, class T = value_t<X>>
auto with_previous(const char* name, const X& x, const F& f) {
  using result = plain_t<decltype(f(val<bool>(), std::declval<traced_t<T>>(), std::declval<traced_t<T>>()))>;
  return access::wrap<expr<result>>(
      make_with_previous(name, layout_of<result>(), access::node(x), trace_with_previous<T>(f)));
}

/// True unless `has_both` and the two keys are equal.
template <class Equal, class Key>
val<bool> parts_runs(const Equal& equal, const val<bool>& has_both, const Key& a, const Key& b) {
  const auto compare = [&] {
    const auto verdict = detail::call<bool>(equal, a, b);
    static_assert(leaf<std::remove_const_t<decltype(verdict)>>,
                  "fuselage: an equality takes two keys and returns one bool.");
    return val<bool>(verdict);
  };
  if constexpr (std::is_same_v<Equal, same_leaves> && !has_opaque<plain_t<Key>>) {
    return !(has_both && compare());
  } else {
    return !fuselage::branch(has_both, compare, [] { return literal(false); });
  }
}

/// Whether each key is the first of its run. `stage` is the name under which a row is refused.
template <class Keys, class Equal>
expr<bool> run_heads(const char* stage, const Keys& keys, const Equal& equal) {
  refuse_row(stage, *access::node(keys));
  return with_previous("heads", keys, [&](const auto&... part) { return parts_runs(equal, part...); });
}

}  // namespace fuselage::detail
