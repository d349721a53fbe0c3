// <algorithm>, <numeric> and <iterator> for source functors, over pointers. One thread runs each, on a few items.
#pragma once

#include "fusion/kernels/user/tuples.hpp"

// clang-format off
namespace user::std {

template <class T, size_t N> constexpr T* begin(T (&items)[N]) { return items; }
template <class T, size_t N> constexpr T* end(T (&items)[N]) { return items + N; }
template <class X> constexpr auto begin(X& items) -> decltype(items.begin()) { return items.begin(); }
template <class X> constexpr auto end(X& items) -> decltype(items.end()) { return items.end(); }
template <class X> constexpr size_t size(const X& items) { return std::end(items) - std::begin(items); }
template <class X> constexpr ptrdiff_t ssize(const X& items) { return std::size(items); }
template <class X> constexpr auto data(X& items) { return std::begin(items); }
template <class T> constexpr ptrdiff_t distance(T* first, T* last) { return last - first; }
template <class T> constexpr T* next(T* at, ptrdiff_t by = 1) { return at + by; }
template <class T> constexpr T* prev(T* at, ptrdiff_t by = 1) { return at - by; }

template <class T, class F> constexpr F for_each(T* first, T* last, F f) { for (; first != last; ++first) f(*first); return f; }
template <class T, class F> constexpr T* find_if(T* first, T* last, F f) { while (first != last && !f(*first)) ++first; return first; }
template <class T, class F> constexpr T* find_if_not(T* first, T* last, F f) { return std::find_if(first, last, [&](T& x) { return !f(x); }); }
template <class T, class X> constexpr T* find(T* first, T* last, const X& wanted) { return std::find_if(first, last, [&](T& x) { return x == wanted; }); }
template <class T, class F> constexpr bool all_of(T* first, T* last, F f) { return std::find_if_not(first, last, f) == last; }
template <class T, class F> constexpr bool none_of(T* first, T* last, F f) { return std::find_if(first, last, f) == last; }
template <class T, class F> constexpr bool any_of(T* first, T* last, F f) { return !std::none_of(first, last, f); }
template <class T, class F> constexpr ptrdiff_t count_if(T* first, T* last, F f) { ptrdiff_t n = 0; for (; first != last; ++first) n += bool(f(*first)); return n; }
template <class T, class X> constexpr ptrdiff_t count(T* first, T* last, const X& wanted) { return std::count_if(first, last, [&](T& x) { return x == wanted; }); }
template <class T, class U> constexpr bool equal(T* first, T* last, U* other) { return std::all_of(first, last, [&](T& x) { return x == *other++; }); }

template <class T, class U, class F> constexpr U* transform(T* first, T* last, U* out, F f) { while (first != last) *out++ = f(*first++); return out; }
template <class T, class V, class U, class F> constexpr U* transform(T* first, T* last, V* other, U* out, F f) { while (first != last) *out++ = f(*first++, *other++); return out; }
template <class T, class U> constexpr U* copy(T* first, T* last, U* out) { while (first != last) *out++ = *first++; return out; }
template <class T, class U> constexpr U* copy_n(T* first, ptrdiff_t n, U* out) { return n > 0 ? std::copy(first, first + n, out) : out; }
template <class T, class X> constexpr void fill(T* first, T* last, const X& x) { while (first != last) *first++ = x; }
template <class T, class X> constexpr T* fill_n(T* first, ptrdiff_t n, const X& x) { for (; n > 0; --n) *first++ = x; return first; }
template <class T> constexpr void reverse(T* first, T* last) { while (last - first > 1) std::swap(*first++, *--last); }
template <class T> constexpr T* rotate(T* first, T* middle, T* last) { std::reverse(first, middle); std::reverse(middle, last); std::reverse(first, last); return first + (last - middle); }

template <class T, class Less = std::by_less> constexpr T* min_element(T* first, T* last, Less less = {}) { T* best = first; for (; first != last; ++first) if (less(*first, *best)) best = first; return best; }
template <class T, class Less = std::by_less> constexpr T* max_element(T* first, T* last, Less less = {}) { return std::min_element(first, last, [&](T& a, T& b) { return less(b, a); }); }
template <class T> constexpr std::pair<const T&, const T&> minmax(const T& a, const T& b) { return b < a ? std::pair<const T&, const T&>(b, a) : std::pair<const T&, const T&>(a, b); }
template <class T, class F> constexpr T* partition_point(T* first, T* last, F f) {
  while (first != last) { T* middle = first + (last - first) / 2; if (f(*middle)) first = middle + 1; else last = middle; }
  return first;
}
template <class T, class X, class Less = std::by_less> constexpr T* lower_bound(T* first, T* last, const X& x, Less less = {}) { return std::partition_point(first, last, [&](T& item) { return less(item, x); }); }
template <class T, class X, class Less = std::by_less> constexpr T* upper_bound(T* first, T* last, const X& x, Less less = {}) { return std::partition_point(first, last, [&](T& item) { return !less(x, item); }); }
template <class T, class X, class Less = std::by_less> constexpr bool binary_search(T* first, T* last, const X& x, Less less = {}) { first = std::lower_bound(first, last, x, less); return first != last && !less(x, *first); }
template <class T, class Less = std::by_less> constexpr bool is_sorted(T* first, T* last, Less less = {}) { for (; last - first > 1; ++first) if (less(first[1], first[0])) return false; return true; }
/// By insertion.
template <class T, class Less = std::by_less> constexpr void stable_sort(T* first, T* last, Less less = {}) {
  for (T* unsorted = first; unsorted != last; ++unsorted) for (T* at = unsorted; at != first && less(at[0], at[-1]); --at) std::swap(at[0], at[-1]);
}
template <class T, class Less = std::by_less> constexpr void sort(T* first, T* last, Less less = {}) { std::stable_sort(first, last, less); }

template <class T, class X, class F> constexpr X accumulate(T* first, T* last, X total, F f) { while (first != last) total = f(total, *first++); return total; }
template <class T, class X> constexpr X accumulate(T* first, T* last, X total) { while (first != last) total = total + *first++; return total; }
template <class T, class U, class X> constexpr X inner_product(T* first, T* last, U* other, X total) { while (first != last) total = total + *first++ * *other++; return total; }
template <class T, class X> constexpr void iota(T* first, T* last, X x) { for (; first != last; ++x) *first++ = x; }
template <class A, class B, class T = std::common_type_t<A, B>> constexpr T gcd(A a, B b) {
  auto x = a < 0 ? 0 - uint64_t(a) : uint64_t(a), y = b < 0 ? 0 - uint64_t(b) : uint64_t(b);
  while (y != 0) x = std::exchange(y, x % y);
  return T(x);
}
template <class A, class B, class T = std::common_type_t<A, B>> constexpr T lcm(A a, B b) { return a == 0 || b == 0 ? 0 : T(std::gcd(a, T(0)) / std::gcd(a, b) * std::gcd(b, T(0))); }

}  // namespace user::std
// clang-format on
