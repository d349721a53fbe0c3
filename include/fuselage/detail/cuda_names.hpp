// The names that CUDA gives a functor's body, for compilers that lack them. The same text is read in two places:
// inside a class around the user's functor, and inside a namespace of the CPU's kernels. So each name is static.

// clang-format off
struct index3 { unsigned x, y, z; };
static inline thread_local index3 threadIdx{0, 0, 0};
static inline thread_local index3 blockIdx{0, 0, 0};
static inline thread_local index3 blockDim{1, 1, 1};
static inline thread_local index3 gridDim{1, 1, 1};
static inline thread_local void (*meet_block)() = nullptr;

static void __syncthreads() { if (meet_block != nullptr) meet_block(); }
static void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
static void __threadfence_block() {}

// As on a GPU, these skip NaN and put -0 before +0.
template <class T> static constexpr bool is_minus_zero(T x) { if constexpr (requires { x % x; }) return false; else return x == 0 && __builtin_signbit(double(x)); }
template <class A, class B> static constexpr auto min(A a, B b) { return b < a || a != a || (b == a && is_minus_zero(b)) ? b : a; }
template <class A, class B> static constexpr auto max(A a, B b) { return a < b || a != a || (b == a && is_minus_zero(a)) ? b : a; }
template <class T> static T __ldg(const T* from) { return *from; }
template <class T> static auto rsqrt(T x) { return 1 / ::sqrt(x); }
template <class T> static auto normcdf(T x) { return ::erfc(x * decltype(::sqrt(x))(-0.7071067811865475244)) / 2; }
static float rsqrtf(float x) { return rsqrt(x); }
static float normcdff(float x) { return normcdf(x); }
static float __expf(float x) { return expf(x); }
static float __logf(float x) { return logf(x); }
static float __sinf(float x) { return sinf(x); }
static float __cosf(float x) { return cosf(x); }
static float __powf(float x, float y) { return powf(x, y); }
static float __fdividef(float a, float b) { return a / b; }
static float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }
static int __popc(unsigned x) { return __builtin_popcount(x); }
static int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
static int __ffs(int x) { return __builtin_ffs(x); }
static int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
static int __ffsll(long long x) { return __builtin_ffsll(x); }
static unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(1ULL * a * b >> 32); }
static int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
static unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
static float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
static float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
static long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
static double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

template <class T, class Next>
static T atomic_update(T* at, const Next& next) {
  T before;
  __atomic_load(at, &before, __ATOMIC_RELAXED);
  T after = next(before);
  while (!__atomic_compare_exchange(at, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) after = next(before);
  return before;
}

template <class T, class X> static T atomicAdd(T* at, X x) { return atomic_update(at, [x](T v) { return T(v + T(x)); }); }
template <class T, class X> static T atomicSub(T* at, X x) { return atomic_update(at, [x](T v) { return T(v - T(x)); }); }
template <class T, class X> static T atomicMin(T* at, X x) { return atomic_update(at, [x](T v) { return min(v, T(x)); }); }
template <class T, class X> static T atomicMax(T* at, X x) { return atomic_update(at, [x](T v) { return max(v, T(x)); }); }
template <class T, class X> static T atomicAnd(T* at, X x) { return __atomic_fetch_and(at, T(x), __ATOMIC_RELAXED); }
template <class T, class X> static T atomicOr(T* at, X x) { return __atomic_fetch_or(at, T(x), __ATOMIC_RELAXED); }
template <class T, class X> static T atomicXor(T* at, X x) { return __atomic_fetch_xor(at, T(x), __ATOMIC_RELAXED); }
template <class T, class X> static T atomicExch(T* at, X x) { return atomic_update(at, [x](T) { return T(x); }); }
template <class T, class X, class Y> static T atomicCAS(T* at, X expected, Y x) {
  return atomic_update(at, [=](T v) { return v == T(expected) ? T(x) : v; });
}
// clang-format on
