// Algorithms that move items, or replace some, and keep their number.
#pragma once

#include <fuselage/sorting.hpp>
#include <fuselage/stl/algorithms/elementwise.hpp>
#include <fuselage/stl/detail/one_of.hpp>
#include <fuselage/stl/iterators/views.hpp>
#include <fuselage/stl/memory.hpp>
#include <memory>
#include <random>
#include <vector>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

/// A host range as an array of T.
template <class T, class In>
std::vector<T> staged(In first, In last) {
  if constexpr (converts_numbers<value_of<In>, T>) {
    std::vector<T> all;
    std::transform(first, last, std::back_inserter(all), [](const value_of<In>& x) { return detail::as<T>(x); });
    return all;
  } else {
    return std::vector<T>(first, last);
  }
}

FUSELAGE_DETAIL_UNCHECKED
template <venue On, class In, class Out>
FUSELAGE_DETAIL_HD Out copy(On on, In first, In last, Out out) {
  using T = value_of<In>;
  if constexpr (hosted<On> && (FUSELAGE_DETAIL_ON_GPU || converts_numbers<T, value_of<Out>>)) {
    for (; first != last; ++first) append(out, *first);
    return out;
  } else if constexpr (hosted<On>) {
    return std::copy(first, last, out);
  } else if constexpr (contiguous<In> && contiguous<Out> && std::is_same_v<T, value_of<Out>>) {
    const auto memory = [&](const auto& it) { return borrow(*layout_of<T>(), address_of(it), last - first); };
    if (first == last) return out;
    // A recorded program takes the host's items as they are now, and cannot give it any.
    if (std::is_same_v<On, across> && is_recording()) {
      on_a_device<In> ? await_contents(*layout_of<T>(), memory(first))
                      : copy_from_host(*layout_of<T>(), address_of(first), memory(out));
    } else {
      on.finish(copy_memory(*layout_of<T>(), memory(first), memory(out)));
    }
    return out + (last - first);
  } else if constexpr (!std::is_same_v<On, across>) {
    return write(on, items(first, last), out);
  } else if constexpr (!on_a_device<In> && on_a_device<Out>) {
    using item = std::conditional_t<contiguous<Out>, value_of<Out>, T>;
    const fl::vector<item> uploaded(staged<item>(first, last));
    const auto from = detail::first_of(uploaded);
    return algorithms::copy(on_device{on}, from, from + uploaded.size(), out);
  } else if constexpr ((nature_of<In>() & in_host) == 0 && !on_a_device<Out>) {
    const std::vector<T> downloaded = [&] {
      if constexpr (contiguous<In>) return to_host<T>(borrow(*layout_of<T>(), address_of(first), last - first));
      if constexpr (!contiguous<In>) return items(first, last).to_host();
    }();
    return algorithms::copy(on_host{}, downloaded.begin(), downloaded.end(), out);
  } else {
    static_assert(never<In>, "fuselage: one side of a copy mixes host and device ranges. Copy each part separately.");
    return out;
  }
}

template <venue On, class In, class Size, class Out>
FUSELAGE_DETAIL_HD Out copy_n(On on, In first, Size size, Out out) {
  if constexpr (hosted<On> && !FUSELAGE_DETAIL_ON_GPU && !converts_numbers<value_of<In>, value_of<Out>>) {
    return std::copy_n(first, size, out);
  } else if constexpr (is_at_least<In, std::forward_iterator_tag>) {
    return algorithms::copy(on, first, detail::moved_by(first, std::max<Size>(size, 0)), out);
  } else {
    std::vector<value_of<In>> read;
    std::copy_n(first, size, std::back_inserter(read));
    return algorithms::copy(on, read.begin(), read.end(), out);
  }
}

/// Only the host's memory holds items that need constructing.
template <class On, class Out>
concept constructs =
    hosted<On> && !FUSELAGE_DETAIL_ON_GPU && std::is_lvalue_reference_v<reference_of<Out>> && !number<value_of<Out>>;

template <venue On, class In, class Out>
FUSELAGE_DETAIL_HD Out uninitialized_copy(On on, In first, In last, Out out) {
  if constexpr (constructs<On, Out>) return std::uninitialized_copy(first, last, out);
  if constexpr (!constructs<On, Out>) return algorithms::copy(on, first, last, out);
}

template <venue On, class In, class Size, class Out>
FUSELAGE_DETAIL_HD Out uninitialized_copy_n(On on, In first, Size size, Out out) {
  if constexpr (constructs<On, Out>) return std::uninitialized_copy_n(first, std::max<Size>(size, 0), out);
  if constexpr (!constructs<On, Out>) return algorithms::copy_n(on, first, size, out);
}

template <venue On, class Out, class Size, class T>
FUSELAGE_DETAIL_HD Out uninitialized_fill_n(On on, Out first, Size size, const T& value) {
  if constexpr (constructs<On, Out>) return std::uninitialized_fill_n(first, std::max<Size>(size, 0), value);
  if constexpr (!constructs<On, Out>) return algorithms::fill_n(on, first, size, value);
}

template <venue On, class Out, class T>
FUSELAGE_DETAIL_HD void uninitialized_fill(On on, Out first, Out last, const T& value) {
  algorithms::uninitialized_fill_n(on, first, detail::steps_between(first, last), value);
}

template <venue On, class Map, class In, class Out>
FUSELAGE_DETAIL_HD Out gather(On on, Map first, Map last, In from, Out out) {
  return algorithms::copy(on, permutation_iterator(from, first), permutation_iterator(from, last), out);
}

template <venue On, class In, class Map, class Out>
FUSELAGE_DETAIL_HD void scatter(On on, In first, In last, Map map, Out out) {
  algorithms::copy(on, first, last, permutation_iterator(out, map));
}

// In these two, an index that is not wanted may be out of range.
template <venue On, class Map, class Stencil, class In, class Out, class Predicate = identity<>>
FUSELAGE_DETAIL_HD Out gather_if(On on, Map first, Map last, Stencil stencil, In from, Out out,
                                 Predicate predicate = {}) {
  const auto fetch = [&](const auto& index) -> decltype(auto) { return detail::at(from, index); };
  return algorithms::transform_if(on, first, last, stencil, out, fetch, std::move(predicate));
}

template <venue On, class In, class Map, class Stencil, class Out, class Predicate = identity<>>
FUSELAGE_DETAIL_HD void scatter_if(On on, In first, In last, Map map, Stencil stencil, Out out,
                                   Predicate predicate = {}) {
  const auto put = [&](auto&& x, auto&& index, auto&& flag) {
    detail::when(detail::verdict_of(predicate, flag), [&] { detail::assign(detail::at(out, index), x); });
  };
  each(on, put, first, last, map, stencil);
}

template <venue On, class It>
FUSELAGE_DETAIL_HD void reverse(On on, It first, It last) {
  algorithms::swap_ranges(on, first, detail::moved_by(first, detail::steps_between(first, last) / 2),
                          reverse_iterator<It>(last));
}

template <venue On, class In, class Out>
FUSELAGE_DETAIL_HD Out reverse_copy(On on, In first, In last, Out out) {
  return algorithms::copy(on, reverse_iterator<In>(last), reverse_iterator<In>(first), out);
}

/// A shuffle takes only this from its engine, and gives the same order for it on the host and on a device.
template <class Engine>
std::uint64_t seed_from(Engine& engine) {
  return std::uniform_int_distribution<std::uint64_t>()(engine);
}

template <venue On, class In, class Out, class Engine>
FUSELAGE_DETAIL_HD void shuffle_copy(On on, In first, In last, Out out, Engine&& engine) {
  if constexpr (hosted<On>) {
#if FUSELAGE_DETAIL_ON_GPU
    printf("fuselage: device code cannot call shuffle. Call it on the host.\n");
    __trap();
#endif
    std::vector<value_of<In>> all(first, last);
    for (const std::int64_t from : shuffled_positions(std::ssize(all), seed_from(engine)))
      append(out, value_of<In>(std::move(all[from])));
  } else {
    write(on, items(first, last) | fl::shuffle(seed_from(engine)), out);
  }
}

template <venue On, class It, class Engine>
FUSELAGE_DETAIL_HD void shuffle(On on, It first, It last, Engine&& engine) {
  if constexpr (hosted<On> && std::is_lvalue_reference_v<reference_of<It>>) {
    algorithms::shuffle_copy(on, std::move_iterator(first), std::move_iterator(last), first, engine);
  } else {
    algorithms::shuffle_copy(on, first, last, first, engine);
  }
}

template <class T>
FUSELAGE_DETAIL_HD auto equal_to_value(const T& value) {
  return [&value](const auto& x) { return same{}(x, value); };
}

template <venue On, class It, class Predicate, class T>
FUSELAGE_DETAIL_HD void replace_if(On on, It first, It last, Predicate predicate, const T& value) {
  const auto put = [&](auto&& x) {
    detail::when(detail::verdict_of(predicate, x), [&] { detail::assign(x, as_item<It>(value)); });
  };
  each(on, put, first, last);
}

template <venue On, class It, class Stencil, class Predicate, class T>
FUSELAGE_DETAIL_HD void replace_if(On on, It first, It last, Stencil stencil, Predicate predicate, const T& value) {
  const auto put = [&](auto&& x, auto&& flag) {
    detail::when(detail::verdict_of(predicate, flag), [&] { detail::assign(x, as_item<It>(value)); });
  };
  each(on, put, first, last, stencil);
}

/// The values are copied, as they may be items of the range.
template <venue On, class It, class Old, class T>
FUSELAGE_DETAIL_HD void replace(On on, It first, It last, Old old_value, T value) {
  algorithms::replace_if(on, first, last, equal_to_value(old_value), value);
}

/// The items are judged themselves if there is no stencil.
template <venue On, class In, class Out, class Predicate, class T, class... Stencil>
FUSELAGE_DETAIL_HD Out copy_replacing(On on, In first, In last, Out out, Predicate& predicate, const T& value,
                                      Stencil... stencil) {
  const auto replaces = [&](const auto&... seen) {
    return detail::verdict_of(predicate, std::get<sizeof...(Stencil)>(std::tie(seen...)));
  };
  if constexpr (hosted<On>) {
    const auto put = [&](auto&& x, auto&& to, auto&&... flag) {
      replaces(x, flag...) ? detail::assign(to, as_item<Out>(value)) : detail::assign(to, x);
    };
    for (; first != last; ++first, ++out, (++stencil, ...)) put(*first, *out, *stencil...);
    return out;
  } else if constexpr (std::is_same_v<T, value_of<In>>) {
    const auto choose = [&](const auto& x, const auto&... flag) { return fl::select(replaces(x, flag...), value, x); };
    return algorithms::transform(on, first, last, stencil..., out, choose);
  } else {
    const auto both = [&](const auto& x, const auto&... flag) {
      return std::make_tuple(replaces(x, flag...),
                             to_traced<plain_t<decltype(as_item<Out>(value))>>(as_item<Out>(value)), x);
    };
    return algorithms::transform(on, first, last, stencil..., one_of_output(out), both).base();
  }
}

template <venue On, class In, class Out, class Predicate, class T>
FUSELAGE_DETAIL_HD Out replace_copy_if(On on, In first, In last, Out out, Predicate predicate, const T& value) {
  return copy_replacing(on, first, last, out, predicate, value);
}

template <venue On, class In, class Stencil, class Out, class Predicate, class T>
FUSELAGE_DETAIL_HD Out replace_copy_if(On on, In first, In last, Stencil stencil, Out out, Predicate predicate,
                                       const T& value) {
  return copy_replacing(on, first, last, out, predicate, value, stencil);
}

template <venue On, class In, class Out, class Old, class T>
FUSELAGE_DETAIL_HD Out replace_copy(On on, In first, In last, Out out, const Old& old_value, const T& value) {
  return algorithms::replace_copy_if(on, first, last, out, equal_to_value(old_value), value);
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(copy, copy);
FUSELAGE_DETAIL_ALGORITHM(copy_n, copy);
FUSELAGE_DETAIL_ALGORITHM(uninitialized_copy, copy);
FUSELAGE_DETAIL_ALGORITHM(uninitialized_copy_n, copy);
FUSELAGE_DETAIL_ALGORITHM(uninitialized_fill, plain);
FUSELAGE_DETAIL_ALGORITHM(uninitialized_fill_n, plain);
FUSELAGE_DETAIL_ALGORITHM(gather, plain);
FUSELAGE_DETAIL_ALGORITHM(gather_if, plain);
FUSELAGE_DETAIL_ALGORITHM(scatter, plain);
FUSELAGE_DETAIL_ALGORITHM(scatter_if, plain);
FUSELAGE_DETAIL_ALGORITHM(reverse, plain);
FUSELAGE_DETAIL_ALGORITHM(reverse_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(shuffle, plain);
FUSELAGE_DETAIL_ALGORITHM(shuffle_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(replace, plain);
FUSELAGE_DETAIL_ALGORITHM(replace_if, plain);
FUSELAGE_DETAIL_ALGORITHM(replace_copy, plain);
FUSELAGE_DETAIL_ALGORITHM(replace_copy_if, plain);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
