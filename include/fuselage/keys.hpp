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
    return sequence_stage([=, heads = run_heads(expr<value_t<Keys>>(keys), equal), first = kept_start(start),
                           combine = std::move(combine)](const auto& x) {
      refuse_row(name, *access::node(x));
      return running(name, form, x, first, combine, access::node(heads));
    });
  }
}

/// At each position, the first key of its run.
template <class Equal, class Key>
expr<Key> first_keys(const expr<Key>& keys, const node_ptr& heads) {
  if constexpr (std::is_integral_v<Key> && std::is_same_v<Equal, same_leaves>) {
    return keys;
  } else {
    const auto earlier = [](const auto& a, const auto&) { return a; };
    return running("first_key", scan_form::inclusive, keys, no_start{}, earlier, heads);
  }
}

template <class Keys, class Op, class Equal>
auto keyed_reduction_stage(const Keys& keys, Op combine, const Equal& equal) {
  using Key = value_t<Keys>;
  // A run's end depends on the next key, so filtered keys are packed first.
  const auto dense = access::wrap<expr<Key>>(packed(access::node(keys)));
  const node_ptr heads = access::node(run_heads(dense, equal));
  return sequence_stage([=, firsts = first_keys<Equal>(dense, heads), tails = run_tails(dense, equal),
                         combine = std::move(combine)](const auto& x) {
    refuse_row("reduce_by_key", *access::node(x));
    return keep("run_ends", zip(firsts, running("reduce_by_key", scan_form::inclusive, x, no_start{}, combine, heads)),
                tails);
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
