// What vectors, spans, tensors, scalars and expressions have in common, and how a functor becomes a node over them.
#pragma once

#include <algorithm>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/graph.hpp>
#include <memory>
#include <vector>

namespace fuselage {

template <class T>
class expr;
template <class T>
class scalar_expr;
template <class T>
class span;
template <class T>
class vector;
template <class T>
class scalar;
template <class T, std::size_t N>
class tensor_expr;
template <class T, std::size_t N>
class tensor_span;
template <class T, std::size_t N>
class tensor;

namespace detail {

/// 0 for what is no tensor.
template <class X>
inline constexpr std::size_t tensor_rank = 0;
template <class T, std::size_t N>
inline constexpr std::size_t tensor_rank<tensor_expr<T, N>> = N;
template <class T, std::size_t N>
inline constexpr std::size_t tensor_rank<tensor_span<T, N>> = N;
template <class T, std::size_t N>
inline constexpr std::size_t tensor_rank<tensor<T, N>> = N;

template <class X>
inline constexpr bool is_sequence = tensor_rank<X> == 1;
template <class T>
inline constexpr bool is_sequence<expr<T>> = true;
template <class T>
inline constexpr bool is_sequence<span<T>> = true;
template <class T>
inline constexpr bool is_sequence<vector<T>> = true;

template <class X>
inline constexpr bool is_single = false;
template <class T>
inline constexpr bool is_single<scalar_expr<T>> = true;
template <class T>
inline constexpr bool is_single<scalar<T>> = true;

template <class X>
concept sequence = is_sequence<X>;
template <class X>
concept single = is_single<X>;
template <class X>
concept any_tensor = (tensor_rank<X> > 0);
/// A sequence counts as a tensor with one axis.
template <class X>
concept has_axes = sequence<X> || any_tensor<X>;
template <class X>
concept lazy = has_axes<X> || single<X>;

template <class X>
inline constexpr std::size_t axes_of = sequence<X> ? 1 : tensor_rank<X>;

/// The expression that has a T for each item of the operands X, once they are broadcast.
template <class T, class... X>
using expr_like = std::conditional_t<(any_tensor<X> || ...), tensor_expr<T, std::max({axes_of<X>...})>,
                                     std::conditional_t<(sequence<X> || ...), expr<T>, scalar_expr<T>>>;

template <class X>
using value_t = typename X::value_type;

/// Keeps the graph out of the handles' public interfaces.
struct access {
  template <class X>
  static node_ptr node(const X& x) {
    return x.node();
  }
  template <class X>
  static const auto& nodes(const X& x) {
    return x.nodes();
  }

  template <class X>
  static view memory(const X& x) {
    return x.memory();
  }
  template <class X>
  static auto address(const X& x) -> decltype(x.unwatched_address()) {
    return x.unwatched_address();
  }
  template <class X, class... Inner>
  static X wrap(Inner... inner) {
    return X(std::move(inner)...);
  }
};

/// An operand as a functor sees it: a lazy one's element, or a host value.
template <class X>
auto trace_input(const X& x) {
  if constexpr (lazy<X>) {
    return assemble_from<value_t<X>>(trace_operand(access::node(x)));
  } else {
    static_assert(!forms_of<X>::has_val,
                  "fuselage: a traced value cannot be combined with a whole sequence. Zip the sequence in, or capture "
                  "an fl::span and index it.");
    return x;
  }
}

template <class X>
function_ptr finish_with(const trace& recording, const X& result) {
  for (const value_id id : flatten(result)) trace_result(id);
  return recording.finish();
}

/// Applies `f` at each position of the sequences and tensors among `x`. The other operands are broadcast.
template <class F, class... X>
auto lift(const char* name, const F& f, const X&... x) {
  const trace recording;
  const boost::hana::basic_tuple<decltype(trace_input(x))...> inputs{trace_input(x)...};
  using result = decltype(boost::hana::unpack(inputs, f));
  if constexpr (element<result>) {
    using T = plain_t<result>;
    return access::wrap<expr_like<T, X...>>(
        make_map(name, layout_of<T>(), finish_with(recording, boost::hana::unpack(inputs, f))));
  } else {
    static_assert(!std::is_void_v<result>,
                  "fuselage: this functor returns nothing. Return a value, or use fl::for_each.");
    if constexpr (!std::is_void_v<result>) check_element<result>();
    return (x, ...);
  }
}

/// A sequence whose item is `f` of its position.
template <class T, class F>
expr<T> tabulate(const char* name, std::int64_t size, const F& f) {
  const trace recording;
  const val<std::int64_t> position(from_id{trace_op(op::index, type::i64)});
  return access::wrap<expr<T>>(
      make_source(name, layout_of<T>(), finish_with(recording, to_traced<T>(f(position))), size));
}

/// The node of `x` with its elements converted to T. A host value becomes a scalar.
template <class T, class X>
node_ptr node_as(const X& x) {
  const auto to_t = [](const auto& item) { return to_traced<T>(item); };
  if constexpr (!lazy<X>) {
    return access::node(lift("value", to_t, x));
  } else if constexpr (std::is_same_v<value_t<X>, T>) {
    return access::node(x);
  } else if constexpr (same_shape<value_t<X>, T>) {
    return access::node(lift("cast", to_t, x));
  } else {
    static_assert(never<X>,
                  "fuselage: the elements do not have the shape of their destination. Reshape them with fl::map.");
    return nullptr;
  }
}

template <class T>
traced_t<T> load(table_id table, const val<std::int64_t>& position, bool checked) {
  const value_id id = leaf_access::read(position);
  return assemble<T>([&](std::uint32_t leaf) { return trace_load(table, id, leaf, checked); });
}

/// Inside a functor, the value of a scalar that it has captured. Anything else stays as it is.
template <class X>
decltype(auto) captured(const X& x) {
  if constexpr (single<X>) {
    return load<value_t<X>>(trace_captured(access::node(x)), literal(std::int64_t{0}), false);
  } else {
    return x;
  }
}

template <class X>
concept has_traced_leaf = forms_of<X>::has_val;

/// Whether operands are a functor's: traced values, beside scalars that it has captured.
template <class... X>
inline constexpr bool captures_scalar = (single<X> || ...) && !(has_axes<X> || ...) && (has_traced_leaf<X> || ...);

template <class T>
std::vector<T> to_host(const view& memory) {
  const auto count = static_cast<std::size_t>(memory.length);
  if constexpr (std::is_same_v<T, bool>) {
    std::vector<unsigned char> bytes(count);
    copy_to_host(*layout_of<T>(), memory, bytes.data());
    return {bytes.begin(), bytes.end()};
  } else {
    std::vector<T> items(count, blank<T>());
    copy_to_host(*layout_of<T>(), memory, items.data());
    return items;
  }
}

inline storage evaluate(const node_ptr& root, std::optional<device> where = {}) {
  storage result;
  run(&root, 1, {.where = where}, &result);
  return result;
}

}  // namespace detail
}  // namespace fuselage
