// Thrust's other random engines, for the host and for linked functors.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <fuselage/stl/random.hpp>
#include <limits>

namespace fuselage::stl {

namespace detail {

/// A number that can also be called, as the standard library expects of an engine's bounds.
template <class T, T Value>
struct engine_bound {
  constexpr operator T() const { return Value; }
  constexpr T operator()() const { return Value; }
};

template <class T>
constexpr T low_bits(std::size_t count) {
  return count < std::numeric_limits<T>::digits ? (T{1} << count) - 1 : std::numeric_limits<T>::max();
}

template <class Derived, class T, T Least, T Most>
struct engine {
  using result_type = T;
  static constexpr engine_bound<T, Least> min{};
  static constexpr engine_bound<T, Most> max{};

  constexpr void discard(unsigned long long count) {
    for (; count > 0; --count) static_cast<Derived&> (*this)();
  }
  constexpr bool operator==(const engine&) const = default;
};

}  // namespace detail

inline namespace random {

/// x becomes (A x + C) mod M. An M of 0 stands for one more than the largest T.
template <class T, T A, T C, T M>
class linear_congruential_engine
    : public detail::engine<linear_congruential_engine<T, A, C, M>, T, C == 0 ? 1 : 0, T(M - 1)> {
 public:
  static constexpr T multiplier = A;
  static constexpr T increment = C;
  static constexpr T modulus = M;
  static constexpr T default_seed = 1;

  constexpr explicit linear_congruential_engine(T first = default_seed) { seed(first); }
  constexpr void seed(T first = default_seed) {
    state_ = affine(0, 0, C) == 0 && affine(0, 0, first) == 0 ? 1 : affine(0, 0, first);
  }
  constexpr T operator()() { return state_ = affine(A, state_, C); }

  /// Takes as many steps as `count` has bits.
  constexpr void discard(unsigned long long count) {
    for (T a = A, c = C; count != 0; count >>= 1, c = affine(a, c, c), a = affine(a, a, 0)) {
      if ((count & 1) != 0) state_ = affine(a, state_, c);
    }
  }
  constexpr bool operator==(const linear_congruential_engine&) const = default;

 private:
  static constexpr T affine(T a, T x, T c) {
    using wide = std::conditional_t<(M > 0xffffffffU), __uint128_t, unsigned long long>;
    if constexpr (M == 0) return static_cast<T>(wide{a} * x + c);
    if constexpr (M != 0) return static_cast<T>((wide{a} * x + c) % M);
  }

  T state_ = 1;
};

/// Marsaglia and Zaman's: the number `Short` steps ago, less that `Long` steps ago and a borrow, in `Bits` bits.
template <class T, std::size_t Bits, std::size_t Short, std::size_t Long>
class subtract_with_carry_engine
    : public detail::engine<subtract_with_carry_engine<T, Bits, Short, Long>, T, 0, detail::low_bits<T>(Bits)> {
  static constexpr T mask = detail::low_bits<T>(Bits);

 public:
  static constexpr std::size_t word_size = Bits;
  static constexpr std::size_t short_lag = Short;
  static constexpr std::size_t long_lag = Long;
  static constexpr T default_seed = 19780503;

  constexpr explicit subtract_with_carry_engine(T first = default_seed) { seed(first); }

  /// As in Thrust, each word of the state takes one draw, where the standard library takes one for each 32 bits.
  constexpr void seed(T first = default_seed) {
    linear_congruential_engine<std::uint64_t, 40014, 0, 2147483563> source(first == 0 ? default_seed : first);
    for (T& word : recent_) word = static_cast<T>(source()) & mask;
    borrow_ = recent_[Long - 1] == 0;
    oldest_ = 0;
  }

  constexpr T operator()() {
    const T from = recent_[(oldest_ + Long - Short) % Long];
    T& replaced = recent_[oldest_];
    const T next = (from - replaced - (borrow_ ? 1 : 0)) & mask;
    borrow_ = from < replaced || (from == replaced && borrow_);
    oldest_ = (oldest_ + 1) % Long;
    return replaced = next;
  }

  constexpr bool operator==(const subtract_with_carry_engine& other) const {
    bool same = borrow_ == other.borrow_;
    for (std::size_t k = 0; k < Long; ++k)
      same &= recent_[(oldest_ + k) % Long] == other.recent_[(other.oldest_ + k) % Long];
    return same;
  }

 private:
  T recent_[Long]{};
  unsigned oldest_ = 0;
  bool borrow_ = false;
};

/// The first `Used` of each `Block` numbers of another engine.
template <class Engine, std::size_t Block, std::size_t Used>
class discard_block_engine : public detail::engine<discard_block_engine<Engine, Block, Used>,
                                                   typename Engine::result_type, Engine::min(), Engine::max()> {
  using T = typename Engine::result_type;

 public:
  using base_type = Engine;
  static constexpr std::size_t block_size = Block;
  static constexpr std::size_t used_block = Used;

  constexpr discard_block_engine() = default;
  constexpr explicit discard_block_engine(const Engine& source) : source_(source) {}
  constexpr explicit discard_block_engine(T first) : source_(first) {}
  constexpr void seed() { *this = discard_block_engine(); }
  constexpr void seed(T first) { *this = discard_block_engine(first); }
  constexpr const Engine& base() const { return source_; }

  constexpr T operator()() {
    if (given_ == Used) source_.discard(Block - Used), given_ = 0;
    ++given_;
    return source_();
  }
  constexpr bool operator==(const discard_block_engine&) const = default;

 private:
  Engine source_;
  unsigned given_ = 0;
};

/// Tausworthe's, for the trinomial x^K + x^Q + 1, with S steps for each number.
template <class T, std::size_t Bits, std::size_t K, std::size_t Q, std::size_t S>
class linear_feedback_shift_engine
    : public detail::engine<linear_feedback_shift_engine<T, Bits, K, Q, S>, T, 0, detail::low_bits<T>(Bits)> {
 public:
  static constexpr T default_seed = 341;

  constexpr explicit linear_feedback_shift_engine(T first = default_seed) : state_(first) {}
  constexpr void seed(T first = default_seed) { state_ = first; }

  constexpr T operator()() {
    constexpr T all = detail::low_bits<T>(Bits);
    constexpr T significant = all & ~detail::low_bits<T>(Bits - K);
    const T fed_back = ((state_ << Q ^ state_) & all) >> (K - S);
    return state_ = ((state_ & significant) << S ^ fed_back) & all;
  }
  constexpr bool operator==(const linear_feedback_shift_engine&) const = default;

 private:
  T state_;
};

/// The exclusive or of two engines' numbers, each shifted left.
template <class First, std::size_t FirstShift, class Second, std::size_t SecondShift = 0,
          class T = std::common_type_t<typename First::result_type, typename Second::result_type>>
class xor_combine_engine
    : public detail::engine<xor_combine_engine<First, FirstShift, Second, SecondShift, T>, T, 0,
                            detail::low_bits<T>(std::bit_width(T(T(First::max() - First::min()) << FirstShift |
                                                                 T(Second::max() - Second::min()) << SecondShift)))> {
 public:
  constexpr xor_combine_engine() = default;
  constexpr xor_combine_engine(const First& first, const Second& second) : first_(first), second_(second) {}
  constexpr xor_combine_engine(T start) : first_(start), second_(start) {}
  constexpr void seed() { *this = xor_combine_engine(); }
  constexpr void seed(T start) { *this = xor_combine_engine(start); }
  constexpr const First& base1() const { return first_; }
  constexpr const Second& base2() const { return second_; }

  constexpr T operator()() {
    constexpr T first_least = First::min();
    constexpr T second_least = Second::min();
    return T(first_() - first_least) << FirstShift ^ T(second_() - second_least) << SecondShift;
  }
  constexpr bool operator==(const xor_combine_engine&) const = default;

 private:
  First first_;
  Second second_;
};

using minstd_rand0 = linear_congruential_engine<std::uint32_t, 16807, 0, 2147483647>;
using ranlux24_base = subtract_with_carry_engine<std::uint32_t, 24, 10, 24>;
using ranlux48_base = subtract_with_carry_engine<std::uint64_t, 48, 5, 12>;
using ranlux24 = discard_block_engine<ranlux24_base, 223, 23>;
using ranlux48 = discard_block_engine<ranlux48_base, 389, 11>;

/// L'Ecuyer's, from "Maximally equidistributed combined Tausworthe generators" (1996).
using taus88 = xor_combine_engine<linear_feedback_shift_engine<std::uint32_t, 32, 31, 13, 12>, 0,
                                  xor_combine_engine<linear_feedback_shift_engine<std::uint32_t, 32, 29, 2, 4>, 0,
                                                     linear_feedback_shift_engine<std::uint32_t, 32, 28, 3, 17>>>;

}  // namespace random
}  // namespace fuselage::stl
