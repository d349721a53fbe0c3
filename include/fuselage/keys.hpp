// Scans and reductions within each run of equal keys. `equal` is given a key's predecessor, and then the key.
#pragma once

#include <fuselage/detail/neighbours.hpp>
#include <fuselage/scans.hpp>
#include <utility>

namespace fuselage {

namespace detail {

template <class Keys>
constexpr bool check_keys() {
  static_assert(sequence<Keys>,
                "fuselage: the keys come first, as a sequence: values | fl::reduce_by_key(keys, fl::plus).");
  return sequence<Keys>;
}

template <class Keys, class Start, class Op, class Equal>
auto keyed_scan_stage(const char* name, scan_form form, const Keys& keys, const Start& start, Op combine,
                      const Equal& equal) {
  if constexpr (check_keys<Keys>()) {
    return sequence_stage([=, heads = run_heads(name, keys, equal), first = kept_start(start),
                           combine = std::move(combine)](const auto& x) {
      return running(name, form, x, first, combine, access::node(heads));
    });
  }
}

template <class Keys, class Op, class Equal>
auto keyed_reduction_stage(const Keys& keys, Op combine, const Equal& equal) {
  using Key = value_t<Keys>;
  return sequence_stage([at = access::node(keys), combine = std::move(combine), equal]<class X>(const X& x) {
    using T = decltype(accumulator<Op, value_t<X>, no_start>());
    using result = std::tuple<Key, T>;
    const auto starts_run = [&](const auto&... part) { return parts_runs(equal, part...); };
    return access::wrap<expr<result>>(make_keyed_reduction(
        layout_of<result>(), at, node_as<T>(x), trace_with_previous<Key>(starts_run), trace_operator<T>(combine),
        std::is_integral_v<Key> && std::is_same_v<Equal, same_leaves>));
  });
}

}  // namespace detail

/// `scan`, starting again at each run.
template <class Keys, class Op, class Equal = detail::same_leaves>
auto scan_by_key(const Keys& keys, Op combine, const Equal& equal = {}) {
  return detail::keyed_scan_stage("scan_by_key", detail::scan_form::inclusive, keys, detail::no_start{},
                                  std::move(combine), equal);
}

/// `exclusive_scan`, starting again from `start` at each run.
template <class Keys, class Start, class Op, class Equal = detail::same_leaves>
auto exclusive_scan_by_key(const Keys& keys, const Start& start, Op combine, const Equal& equal = {}) {
  return detail::keyed_scan_stage("exclusive_scan_by_key", detail::scan_form::exclusive, keys, start,
                                  std::move(combine), equal);
}

/// For each run, a tuple of its first key and the fold of its values.
template <class Keys, class Op, class Equal = detail::same_leaves>
auto reduce_by_key(const Keys& keys, Op combine, const Equal& equal = {}) {
  if constexpr (detail::check_keys<Keys>()) return detail::keyed_reduction_stage(keys, std::move(combine), equal);
}

}  // namespace fuselage
