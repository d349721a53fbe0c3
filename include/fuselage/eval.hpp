// Runs lazy values and effects together, or plans them without running.
#pragma once

#include <array>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/device.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/plan.hpp>
#include <fuselage/scalar.hpp>
#include <fuselage/tensor.hpp>
#include <fuselage/vector.hpp>
#include <tuple>

namespace fuselage {

namespace detail {

struct fast_math_option {};
struct unchecked_option {};
struct reproducible_option {};

inline void set(options& how, fast_math_option) { how.fast_math = true; }
inline void set(options& how, unchecked_option) { how.unchecked = true; }
inline void set(options& how, reproducible_option) { how.reproducible = true; }
inline void set(options& how, const chunking& chunks) { how.chunks = &chunks; }
inline void set(options& how, device where) { how.where = where; }
inline void set(options& how, const stream& on) {
  how.where = on.where();
  how.stream = on.handle();
}

template <class X>
concept option = requires(options& how, const X& x) {
  detail::set(how, x);
};

template <class X>
concept runnable = lazy<X> || std::is_same_v<X, effect>;

/// The arguments of `eval` or `explain`, sorted into roots and options.
template <class... X>
struct batch {
  static_assert(
      ((runnable<X> || option<X>)&&...),
      "fuselage: eval and explain take sequences, scalars, effects and options. A stage needs its input: x | stage.");

  explicit batch(const X&... x) { (add(x), ...); }

  template <class Thing>
  void add(const Thing& thing) {
    if constexpr (runnable<Thing>) roots[count++] = access::node(thing);
    if constexpr (option<Thing>) detail::set(how, thing);
  }

  std::array<node_ptr, sizeof...(X)> roots;
  std::size_t count = 0;
  options how;
};

/// A tuple of the owners for those of X that have a result, after the `Done` ones.
template <class Done, class... X>
struct owners : std::type_identity<Done> {};
template <class Done, class First, class... Rest>
struct owners<Done, First, Rest...> : owners<Done, Rest...> {};
template <class... Done, lazy First, class... Rest>
struct owners<std::tuple<Done...>, First, Rest...>
    : owners<std::tuple<Done..., std::conditional_t<any_tensor<First>, tensor<value_t<First>, tensor_rank<First>>,
                                                    std::conditional_t<sequence<First>, vector<value_t<First>>,
                                                                       scalar<value_t<First>>>>>,
             Rest...> {};

/// `root` runs over the batch's roots, and `next` over the results of those that have one.
template <class... Owner>
auto own([[maybe_unused]] storage* next, [[maybe_unused]] const node_ptr* root,
         std::type_identity<std::tuple<Owner...>>) {
  [[maybe_unused]] const auto take = [&]<class Own>(std::type_identity<Own>) {
    while (is_effect(**root)) ++root;
    [[maybe_unused]] const node& from = **root++;
    if constexpr (any_tensor<Own>) {
      return access::wrap<Own>(std::move(*next++), extents_of(from));
    } else {
      return access::wrap<Own>(std::move(*next++));
    }
  };
  if constexpr (sizeof...(Owner) == 1) {
    return take(std::type_identity<Owner>{}...);
  } else if constexpr (sizeof...(Owner) > 1) {
    return std::tuple<Owner...>{take(std::type_identity<Owner>{})...};
  }
}

}  // namespace detail

/// An option of `eval`: allows contraction and approximate math functions, which change the last bits.
inline constexpr detail::fast_math_option fast_math;

/// An option of `eval`: skips the bounds checks. An index out of range is then undefined behaviour.
inline constexpr detail::unchecked_option unchecked;

/// An option of `eval`: float sums in `group_by` and `reduce_by_index` give the same bits on every run. They then sort.
inline constexpr detail::reproducible_option reproducible;

/// Runs its arguments together, in as few kernels as possible, and does not wait for them.
/// A sequence gives a `vector`, a tensor a `tensor`, a single value a `scalar`, and an effect nothing.
/// Several results come as a tuple.
/// Options may stand anywhere among the arguments: `fast_math`, `unchecked`, `reproducible`, `in_chunks`, a device or a
/// stream.
template <class... X>
auto eval(const X&... x) {
  using results = typename detail::owners<std::tuple<>, X...>::type;
  const detail::batch<X...> work(x...);
  std::array<detail::storage, std::tuple_size_v<results>> contents;
  detail::run(work.roots.data(), work.count, work.how, contents.data());
  return detail::own(contents.data(), work.roots.data(), std::type_identity<results>{});
}

/// What `eval` of the same arguments would run on a GPU. It needs no GPU and runs nothing.
template <class... X>
plan explain(const X&... x) {
  const detail::batch<X...> work(x...);
  return detail::explain(work.roots.data(), work.count, work.how);
}

}  // namespace fuselage
