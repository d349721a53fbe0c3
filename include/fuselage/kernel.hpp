// Functors on an explicit grid, for work that is shaped by hand.
#pragma once

#include <cstdint>
#include <fuselage/detail/call.hpp>
#include <fuselage/detail/stage.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/span.hpp>
#include <fuselage/thread.hpp>
#include <tuple>

namespace fuselage {

/// Its figures are not compiled in.
struct grid {
  std::int64_t blocks = 1;
  std::int64_t threads = 256;     ///< In each block: at most 1,024.
  std::int64_t shared_bytes = 0;  ///< What a source functor finds at its `char*` parameter. They are not cleared.
};

/// An array of which each block has its own, starting as zeros. Functors capture it, and index it like a span.
template <class T>
class shared {
 public:
  using value_type = T;

  /// The size is compiled in.
  explicit shared(std::int64_t size) : array_(detail::make_shared_array(detail::layout_of<T>(), size)) {}

  shared(const shared&) = default;
  shared& operator=(const shared&) = default;
  ~shared() = default;

  std::int64_t size() const { return detail::length_of(*array_); }

  template <detail::leaf Index>
  auto& operator[](const Index& position) const {
    return detail::place_in<T>(detail::trace_table(array_), position);
  }

 private:
  detail::node_ptr array_;
};

namespace detail {

struct barrier_step {};

template <class F, class... Previous>
auto call_with_thread(const F& f, const Previous&... previous) {
  if constexpr (linked<F>) {
    const traced_thread own;
    const opaque<thread> plain{{own.block_index(), own.local_index(), own.block_count(), own.block_size()}};
    return trace_linked_on<std::conditional_t<hides_result<F>, assumed<void>, deduced>>(f, plain, previous...);
  } else if constexpr (sizeof...(Previous) == 1 && (spreads<F, Previous, traced_thread> && ...)) {
    return std::apply([&](const auto&... part) { return detail::call(f, traced_thread{}, part...); }, previous...);
  } else if constexpr (callable<F, traced_thread, Previous...> || (has_fixed_parameters<F> && !names_its_text<F>)) {
    return detail::call(f, traced_thread{}, previous...);
  } else {
    static_assert(never<F>,
                  "fuselage: a kernel's functor takes the thread first: `auto thread`, or in a source functor `char* "
                  "smem`. In a kernel_chain, the previous result follows, if there is one.");
  }
}

template <bool Chained, class... Previous>
void run_steps(const std::tuple<Previous...>&) {}

template <bool Chained, class... Previous, class F, class... Rest>
void run_steps(const std::tuple<Previous...>& previous, const F& f, const Rest&... rest) {
  if constexpr (std::is_same_v<F, barrier_step>) {
    trace_op(op::barrier, type::none);
    run_steps<Chained>(previous, rest...);
  } else {
    const auto step = [&] { return std::apply([&](const auto&... x) { return call_with_thread(f, x...); }, previous); };
    using result = decltype(step());
    if constexpr (Chained && !std::is_void_v<result>) {
      if constexpr (check_element<result>()) run_steps<Chained>(std::tuple<result>(step()), rest...);
    } else {
      step();
      run_steps<Chained>(std::tuple<>(), rest...);
    }
  }
}

template <bool Chained, class... F>
effect run_on(const grid& threads, const F&... f) {
  return record_repeatable([&] {
    const trace recording;
    run_steps<Chained>(std::tuple<>(), f...);
    return access::wrap<effect>(make_kernel(Chained ? "kernel_chain" : "kernel", recording.finish(), threads.blocks,
                                            threads.threads, threads.shared_bytes));
  });
}

}  // namespace detail

/// Between two functors: a block's threads all finish the first before any starts the second.
inline constexpr detail::barrier_step barrier;

/// One kernel, in which each thread calls the functors one after another, each with the `thread`.
template <class... F>
effect kernel(const grid& threads, const F&... f) {
  return detail::run_on<false>(threads, f...);
}

/// The same, but each functor is also given the result of the one before. A tuple arrives as separate arguments.
template <class... F>
effect kernel_chain(const grid& threads, const F&... f) {
  return detail::run_on<true>(threads, f...);
}

}  // namespace fuselage
