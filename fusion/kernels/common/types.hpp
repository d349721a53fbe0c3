// Number types.
#pragma once

#ifdef __CUDACC__
#define FL_INLINE __device__ __forceinline__
#else
#define FL_INLINE inline __attribute__((always_inline))
#endif

namespace fuselage::parts {

inline namespace numbers {
using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f16 = u16;
using bf16 = u16;
}  // namespace numbers

template <class To, class From>
FL_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDACC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

}  // namespace fuselage::parts
