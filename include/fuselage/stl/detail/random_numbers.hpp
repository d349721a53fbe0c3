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
    const T fraction = static_cast<T>(engine() - Engine::min()) / (T(1) + static_cast<T>(Engine::max() - Engine::min()));
    const T drawn = fraction * (b_ - a_) + a_;
    return drawn < b_ ? drawn : a_;  // Rounding may reach `b`.
  }

 private:
  T a_, b_;
};

/// From `a` to `b`, with both included. It takes one draw, and so gives no more different values than the engine.
template <class T = int>
class uniform_int_distribution {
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
    using word = unsigned long long;
    const word most = word(b_) - word(a_);
    const auto drawn = static_cast<word>(uniform_real_distribution<double>(0, double(most) + 1)(engine));
    return static_cast<T>(word(a_) + (drawn < most ? drawn : most));
  }

 private:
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
  T operator()(Engine& engine) const {
    const uniform_real_distribution<T> unit;
    const T radius = std::sqrt(-2 * std::log(1 - unit(engine)));
    return mean_ + stddev_ * radius * std::cos(T(6.283185307179586) * unit(engine));
  }

 private:
  T mean_, stddev_;
};
// clang-format on
