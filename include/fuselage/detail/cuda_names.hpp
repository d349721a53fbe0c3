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

template <class A, class B> static auto min(A a, B b) { return b < a || __builtin_isnan(double(a)) ? b : a; }
template <class A, class B> static auto max(A a, B b) { return a < b || __builtin_isnan(double(a)) ? b : a; }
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
