// The ways in which a finished pipeline is evaluated: alone, beside other outputs, and over its own input.
#pragma once

#include "pipeline.hpp"

namespace random_graph {

template <class T>
void require_words(const fl::span<T>& got, const words& expected) {
  const std::int64_t wrong_at = first_difference(words_of(got), expected);
  REQUIRE(wrong_at == -1);
}

constexpr unsigned output_ways = 8;

/// The pipeline reads its input from `arena`. `x.other` and `x.mate` are evaluated along with it.
template <class T>
void check_outputs(const step<T>& x, unsigned way, fl::vector<T>& arena) {
  const auto shift = static_cast<std::int64_t>(x.k % 3);
  fl::vector<T> fresh(x.size() + shift + 1);
  const fl::span<T> aliased = fl::span(fresh.size() <= arena.size() ? arena : fresh).subspan(shift, x.size() + 1);
  const fl::span<T> exact = aliased.subspan(0, x.size());
  fl::vector<T> out(x.size());
  if (way == 0) {
    out = x.lazy;
  } else if (way == 1) {
    const auto fold = fl::reduce(x.k_item(), composition<T>{});
    const auto [other_total, result, total] = fl::eval(x.other.lazy | fold, x.lazy, x.lazy | fold);
    const auto folded = [&](const words& all) {
      return std::accumulate(all.begin(), all.end(), x.k, compose_words<T>{});
    };
    const std::pair got{to_word<T>{}(total.get()), to_word<T>{}(other_total.get())};
    CHECK(got == std::pair{folded(x.items), folded(x.other.items)});
    out = result;
  } else if (way == 2) {
    auto [result, other, mate] = fl::eval(x.lazy, x.other.lazy, x.mate.lazy);
    require_words<T>(other, x.other.items);
    require_words<T>(mate, x.mate.items);
    out = result;
  } else if (way == 3) {
    out = fl::span(fresh).subspan(0, (x.lazy | fl::store_prefix(fresh)).get());
  } else if (way == 4) {
    auto [count, other] = fl::eval(x.lazy | fl::store_prefix(aliased), x.other.lazy);
    require_words<T>(other, x.other.items);
    out = aliased.subspan(0, count.get());
  } else if (way == 5) {
    fl::vector<T> other = fl::eval(x.lazy | fl::store(exact), x.other.lazy);
    require_words<T>(other, x.other.items);
    out = exact;
  } else if (way == 6) {
    fl::eval(fl::zip(x.mate.lazy, x.lazy) | fl::store(exact, out));
    require_words(exact, x.mate.items);
  } else {
    const fl::effect first = x.k % 2 == 0 ? x.mate.lazy | fl::store(exact) : x.lazy | fl::reverse() | fl::store(exact);
    fl::eval(first, x.mate.lazy | fl::store(out), x.lazy | fl::store(exact));
    require_words<T>(out, x.mate.items);
    out = exact;
  }
  require_words<T>(out, x.items);
}

}  // namespace random_graph
