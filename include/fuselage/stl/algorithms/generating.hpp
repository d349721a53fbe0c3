// `generate` and `generate_n`. A generator that gives plain values is the host's: it may count, or draw from an engine.
// So it is called there once for each item, in order, and what it gives is copied to the device.
#pragma once

#include <bit>
#include <boost/container/vector.hpp>
#include <cstring>
#include <fuselage/stl/algorithms/copying.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail::algorithms {

/// Whether the compiler can make the call itself, and so it changes nothing.
template <class F>
concept gives_constant = std::is_empty_v<F> && requires {
  typename std::bool_constant<(static_cast<void>(F{}()), true)>;
};

/// Only a type that holds no pointer can be made from bytes at compile time.
template <class F>
concept holds_no_pointer = requires {
  typename std::bool_constant<(static_cast<void>(std::bit_cast<F>(std::array<char, sizeof(F)>{})), true)>;
};

/// A FUSELAGE_FUNCTOR that may change its members, of which a kernel would give each item a copy, and that holds no
/// address on a device.
template <class F>
concept has_own_state = !std::is_empty_v<F> && !std::is_invocable_v<const F&> && holds_no_pointer<F>;

template <class On, class F>
concept draws_on_host =
    !hosted<On> && !generates_on_device<F> && std::is_class_v<F> && !is_source_functor<F> &&
    (!names_its_text<F> || has_own_state<F>)&&!traced<std::invoke_result_t<F&>> && !gives_constant<F>;

template <venue On, class Out, class F>
void generate_on_host(On on, Out first, Out last, F& f) {
  using given = plain_t<decltype(detail::result_of(f))>;
  using T = std::conditional_t<contiguous<Out>, value_of<Out>, given>;
  const std::int64_t size = last - first;
  const auto draw = [&] { return detail::as<T>(convert<given, false>(detail::result_of(f))); };

  T leading = blank<T>();
  if (needs_trace([&] { leading = draw(); })) return fill_with(on, first, last, f);

  // Nothing is kept, and nothing copied, as long as all the values are the same.
  boost::container::vector<T> drawn;
  for (std::int64_t i = 1; i < size && drawn.empty(); ++i) {
    const T next = draw();
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference only costs the copy
    if (std::memcmp(&next, &leading, sizeof(T)) == 0) continue;
    drawn.reserve(size);
    drawn.assign(i, leading);
    drawn.push_back(next);
  }
  if (drawn.empty()) return algorithms::fill(on, first, last, leading);
  while (std::ssize(drawn) < size) drawn.push_back(draw());

  if constexpr (contiguous<Out> && !is_intercepted<On>) {
    algorithms::copy(across{on}, drawn.data(), drawn.data() + size, first);
  } else {
    const fl::vector<T> uploaded(std::vector<T>(drawn.begin(), drawn.end()));
    const auto from = detail::first_of(uploaded);
    algorithms::transform(on, from, from + size, first, identity<>());
  }
}

template <venue On, class Out, class F>
FUSELAGE_DETAIL_HD void generate(On on, Out first, Out last, F f) {
  if (first == last) return;
  if constexpr (draws_on_host<On, F>) {
    generate_on_host(on, first, last, f);
  } else {
    fill_with(on, first, last, f);
  }
}

template <venue On, class Out, class Size, class F>
FUSELAGE_DETAIL_HD Out generate_n(On on, Out first, Size size, F f) {
  if constexpr (hosted<On> && !is_intercepted<On>) {
    return fill_n_with(first, size, f);
  } else {
    const Out last = detail::moved_by(first, std::max<Size>(size, 0));
    algorithms::generate(on, first, last, std::move(f));
    return last;
  }
}

}  // namespace detail::algorithms

FUSELAGE_DETAIL_ALGORITHM(generate, loop);
FUSELAGE_DETAIL_ALGORITHM(generate_n, loop);

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
