// A pipeline that grows by random stages, beside a plain sequential evaluation of it.
//
// Each item stands for an unsigned number of some bits, its word, and items sort as their words do. The sequential side
// holds only words, and all arithmetic on them wraps, so results are exact whatever the element type.
#pragma once

#include <functional>
#include <numeric>
#include <tuple>

#include "../checks.hpp"

/// Has padding after its first member.
struct padded_item {
  std::uint8_t high;
  std::uint16_t middle;
  double low;
};
FUSELAGE_STRUCT(padded_item, high, middle, low);

namespace random_graph {

using word = std::uint64_t;
using words = std::vector<word>;

template <class T>
inline constexpr int word_bits = 8 * sizeof(T);
template <>
inline constexpr int word_bits<fl::half> = 10;
template <>
inline constexpr int word_bits<padded_item> = 32;

template <class T>
inline constexpr word word_mask = ~word{0} >> (64 - word_bits<T>);

// These functors take host values and traced ones.

template <class T>
struct to_word {
  auto operator()(const auto& item) const {
    if constexpr (std::is_same_v<T, padded_item>) {
      return fl::cast<word>(item.high) << 24 | fl::cast<word>(item.middle) << 8 | fl::cast<word>(item.low);
    } else {
      return fl::cast<word>(item);
    }
  }
};

template <class T>
struct to_item {
  auto operator()(const auto& w) const {
    if constexpr (std::is_same_v<T, padded_item>) {
      return fl::make<T>(w >> 24, w >> 8, w & 255U);
    } else {
      return fl::cast<T>(w & word_mask<T>);
    }
  }
};

/// An operator on words, as one on items.
template <class T, class Op>
struct on_items {
  auto operator()(const auto& a, const auto& b) const { return to_item<T>{}(Op{}(to_word<T>{}(a), to_word<T>{}(b))); }
};

/// A word's upper half a and lower half b stand for x -> (2a + 1)x + b. Composing is associative, and does not commute.
template <class T>
struct compose_words {
  auto operator()(const auto& f, const auto& g) const {
    constexpr int half_bits = word_bits<T> / 2;
    const auto fa = f >> half_bits;
    const auto ga = g >> half_bits;
    const auto lower = ((ga + ga + 1U) * f + g) & (word_mask<T> >> half_bits);
    return ((fa * ga * 2U + fa + ga) << half_bits | lower) & word_mask<T>;
  }
};

template <class T>
using add = on_items<T, std::plus<>>;
template <class T>
using composition = on_items<T, compose_words<T>>;

template <class T>
std::vector<T> items_of(const words& given) {
  std::vector<T> items(given.size());
  std::transform(given.begin(), given.end(), items.begin(), to_item<T>{});
  return items;
}

template <class T>
words words_of(const fl::span<T>& result) {
  const std::vector<T> items = result.to_host();
  words all(items.size());
  std::transform(items.begin(), items.end(), all.begin(), to_word<T>{});
  return all;
}

/// An expression, and the words that it should give.
template <class T>
struct sequence {
  fl::expr<T> lazy;
  words items;

  std::int64_t size() const { return std::ssize(items); }
  fl::expr<word> lazy_words() const { return lazy | fl::map(to_word<T>{}); }
};

/// What a stage is given, and changes. Its choices follow `k` alone, so that all sizes share their kernels.
template <class T>
struct step : sequence<T> {
  sequence<T> other;  ///< Any earlier sequence.
  sequence<T> mate;   ///< An earlier one of the same length.
  word k;             ///< From 2 to 9.
  bool is_faulty;     ///< Whether to use one bad index. The sequential side then spoils all that depends on it.

  T k_item() const { return to_item<T>{}(k); }

  /// The position of the item whose index is bad, or -1.
  std::int64_t bad_position() const { return is_faulty && this->size() > 0 ? this->size() * (k - 2) / 8 : -1; }

  /// The indices, with the one at that position just out of range.
  fl::expr<std::int64_t> with_fault(const fl::expr<std::int64_t>& indices, std::int64_t length) const {
    if (!is_faulty) return indices;
    return fl::select(fl::iota(this->size()) == bad_position(), k % 2 == 0 ? length : -1, indices);
  }

  void spoil_all() {
    if (!is_faulty) return;
    for (word& item : this->items) ++item;
  }
};

template <class T>
struct stage {
  const char* name;
  void (*apply)(step<T>&);
  int weight = 2;  ///< How often it is drawn. Sorts and merges take long to compile.
  bool takes_indices = false;
};

template <class T>
using menu = std::vector<stage<T>>;

/// Replaces each item by the fold of its run so far. `is_head` is given the items as they were, and a position.
inline void scan_runs(words& items, const std::function<word(word, word)>& combine,
                      const std::function<bool(const words&, std::size_t)>& is_head = {}) {
  const words before = items;
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (!is_head || !is_head(before, i)) items[i] = combine(items[i - 1], items[i]);
  }
}

/// `f` of each position below `size`.
inline words tabulated(std::int64_t size, const std::function<word(std::int64_t)>& f) {
  words made(size);
  for (std::int64_t i = 0; i < size; ++i) made[i] = f(i);
  return made;
}

}  // namespace random_graph
