// Thrust's default engine and its distributions. This text is included by the host, and pasted into kernels whose
// source functors mention it. So it has no includes, and calls only what both have.

// clang-format off
/// Park and Miller's generator, with the multiplier of std::minstd_rand.
class minstd_rand {
  /// A number that can also be called, as the standard library expects of an engine's bounds.
  template <unsigned Value>
  struct bound {
    constexpr operator unsigned() const { return Value; }
    constexpr unsigned operator()() const { return Value; }
  };

 public:
  using result_type = unsigned;
  static constexpr unsigned multiplier = 48271;
  static constexpr unsigned modulus = 2147483647;
  static constexpr unsigned default_seed = 1;
  static constexpr bound<1> min{};
  static constexpr bound<modulus - 1> max{};

  constexpr explicit minstd_rand(unsigned first = default_seed) { seed(first); }
  constexpr void seed(unsigned first = default_seed) { state_ = first % modulus == 0 ? 1 : first % modulus; }
  constexpr unsigned operator()() { return state_ = product(state_, multiplier); }

  /// Takes as many steps as `count` has bits.
  constexpr void discard(unsigned long long count) {
    for (unsigned power = multiplier; count != 0; count >>= 1, power = product(power, power)) {
      if ((count & 1) != 0) state_ = product(state_, power);
    }
  }

  constexpr bool operator==(const minstd_rand& other) const { return state_ == other.state_; }

 private:
  /// 2^31 is 1 more than the modulus, so the high bits are added to the low ones.
  static constexpr unsigned product(unsigned a, unsigned b) {
    const unsigned long long whole = static_cast<unsigned long long>(a) * b;
    const unsigned sum = static_cast<unsigned>(whole >> 31) + static_cast<unsigned>(whole & modulus);
    return sum >= modulus ? sum - modulus : sum;
  }

  unsigned state_ = 1;
};

using default_random_engine = minstd_rand;

/// From `a` up to `b`.
template <class T = double>
class uniform_real_distribution {
 public:
  using result_type = T;

  constexpr explicit uniform_real_distribution(T a = 0, T b = 1) : a_(a), b_(b) {}
  constexpr T a() const { return a_; }
  constexpr T b() const { return b_; }
  constexpr T min() const { return a_; }
  constexpr T max() const { return b_; }
  constexpr void reset() {}

  template <class Engine>
  constexpr T operator()(Engine& engine) const {
    using real = decltype(T() * 1.0F);
    const real fraction = static_cast<real>(engine() - Engine::min()) / (real(1) + static_cast<real>(Engine::max() - Engine::min()));
    const real low = a_, high = b_;
    const bool overflows = high - low > std::numeric_limits<real>::max();
    const T drawn = static_cast<T>(overflows ? 2 * (fraction * (high / 2 - low / 2) + low / 2) : fraction * (high - low) + low);
    return drawn < b_ ? drawn : a_;  // Rounding may reach `b`.
  }

 private:
  T a_, b_;
};

/// From `a` to `b`, with both included. Like Thrust's, it scales one draw, wherever that is close to even.
template <class T = int>
class uniform_int_distribution {
  using word = unsigned long long;

 public:
  using result_type = T;

  constexpr explicit uniform_int_distribution(T a = 0, T b = std::numeric_limits<T>::max()) : a_(a), b_(b) {}
  constexpr T a() const { return a_; }
  constexpr T b() const { return b_; }
  constexpr T min() const { return a_; }
  constexpr T max() const { return b_; }
  constexpr void reset() {}

  template <class Engine>
  constexpr T operator()(Engine& engine) const {
    const word most = word(b_) - word(a_);
    if (!is_one_draw_even(most, Engine::max() - Engine::min())) return static_cast<T>(word(a_) + evenly(engine, most));
    const auto drawn = static_cast<word>(uniform_real_distribution<double>(0, double(most) + 1)(engine));
    return static_cast<T>(word(a_) + (drawn < most ? drawn : most));
  }

 private:
  /// Whether scaling the numbers up to `top` onto those up to `most` misplaces at most 2^-12 of them, and leaves out at
  /// most 2^-28 of the results. A double must also hold each result with bits to spare.
  static constexpr bool is_one_draw_even(word most, word top) {
    if (most >> 40 != 0) return false;
    if (most <= top >> 12) return true;
    if (most > top) return most - top <= top >> 28;
    const word surplus = (top - most) % (most + 1);
    return surplus <= top >> 12 || most + 1 - surplus <= top >> 12;
  }

  /// 64 even bits. Unless the engine's range is a power of two, a draw gives three quarters of its bits, so that few
  /// draws are rejected.
  template <class Engine>
  static constexpr word whole_word(Engine& engine) {
    const word top = Engine::max() - Engine::min();
    if (top == ~word(0)) return engine();
    int width = 1;
    while (width < 63 && (top + 1) >> (width + 1) != 0) ++width;
    if ((top & (top + 1)) != 0) width -= width / 4;
    const word share = (top + 1) >> width;
    word bits = 0;
    for (int filled = 0; filled < 64;) {
      const word drawn = word(engine() - Engine::min()) / share;
      if (drawn >> width != 0) continue;
      bits = bits << width | drawn;
      filled += width;
    }
    return bits;
  }

  /// From 0 to `most`. It rejects the words above the last whole multiple of the range.
  template <class Engine>
  static constexpr word evenly(Engine& engine, word most) {
    while (true) {
      const word bits = whole_word(engine);
      if (most == ~word(0)) return bits;
      const word result = bits % (most + 1);
      if (bits - result <= ~most) return result;
    }
  }

  T a_, b_;
};

/// By Box and Muller's method, with two draws for each value.
template <class T = double>
class normal_distribution {
 public:
  using result_type = T;

  constexpr explicit normal_distribution(T mean = 0, T stddev = 1) : mean_(mean), stddev_(stddev) {}
  constexpr T mean() const { return mean_; }
  constexpr T stddev() const { return stddev_; }
  constexpr T min() const { return std::numeric_limits<T>::lowest(); }
  constexpr T max() const { return std::numeric_limits<T>::max(); }
  constexpr void reset() {}

  template <class Engine>
  constexpr T operator()(Engine& engine) const {
    using real = decltype(T() * 1.0F);
    // The tails come from the least of these, so it is counted down from the engine's top before it is rounded.
    const real rest = (real(1) + static_cast<real>(Engine::max() - engine())) / (real(1) + static_cast<real>(Engine::max() - Engine::min()));
    const real radius = std::sqrt(-2 * std::log(rest));
    const real angle = real(6.283185307179586) * uniform_real_distribution<real>()(engine);
    return static_cast<T>(mean_ + stddev_ * radius * std::cos(angle));
  }

 private:
  T mean_, stddev_;
};
// clang-format on
