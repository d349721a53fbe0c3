// The namespace `thrust`, which each of Fuselage's <thrust/…> headers brings in: `fuselage::stl`, and the other names
// that Thrust has for the same things.
#pragma once

#include <fuselage/detail/toolchain.hpp>

#if __cplusplus < 202002L
#error "Fuselage's <thrust/...> headers need -std=c++20. In CMake, unset CMAKE_CUDA_STANDARD or raise it to 20."
#elif defined(__CUDACC__) && !FUSELAGE_DETAIL_LINKS
#error \
    "Fuselage's <thrust/...> headers need the CMake target fuselage::thrust, or these flags for nvcc: -std=c++20 \
--extended-lambda --expt-relaxed-constexpr -rdc=true -gencode arch=compute_NN,code=lto_NN, where NN is your GPU's number."
#endif

// Thrust's own headers bring these in, and programs rely on that.
#include <cassert>
#include <cfloat>
#include <climits>
#include <fuselage/stl/core.hpp>
#include <fuselage/thrust/version.hpp>
#include <iostream>

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif

FUSELAGE_DETAIL_BEGIN_SHARED
namespace thrust {

using namespace ::fuselage::stl;

// The standard library's forms of these cannot take every class in device code.

template <class... X>
FUSELAGE_DETAIL_HD auto make_tuple(X&&... x) {
  return detail::tuple_of(std::forward<X>(x)...);
}

template <class A, class B>
FUSELAGE_DETAIL_HD auto make_pair(A&& a, B&& b) {
  return std::pair<std::unwrap_ref_decay_t<A>, std::unwrap_ref_decay_t<B>>(std::forward<A>(a), std::forward<B>(b));
}

template <class T>
requires std::is_move_constructible_v<T> && std::is_move_assignable_v<T> &&(!detail::proxy<T>)FUSELAGE_DETAIL_HD
    void swap(T& a, T& b) {
  T saved = std::move(a);
  a = std::move(b);
  b = std::move(saved);
}

template <class T>
FUSELAGE_DETAIL_HD void swap(device_reference<T> a, device_reference<T> b) {
  a.swap(b);
}

template <class It>
FUSELAGE_DETAIL_HD typename iterator_traits<It>::difference_type distance(It first, It last) {
  return detail::steps_between(first, last);
}

template <class It>
FUSELAGE_DETAIL_HD void advance(It& it, std::ptrdiff_t by) {
  detail::step(it, by);
}

template <class It>
FUSELAGE_DETAIL_HD It next(It it, std::ptrdiff_t by = 1) {
  return detail::moved_by(it, by);
}

template <class It>
FUSELAGE_DETAIL_HD It prev(It it, std::ptrdiff_t by = 1) {
  return detail::moved_by(it, -by);
}

using std::addressof;
using std::get;
using std::ignore;
using std::tuple_cat;
using std::tuple_element_t;
using std::tuple_size_v;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_TRAIT(name, member)                                                    \
  template <class It>                                                                   \
  struct iterator_##name : std::type_identity<typename iterator_traits<It>::member> {}; \
  template <class It>                                                                   \
  using iterator_##name##_t = typename iterator_##name<It>::type
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_TRAIT(value, value_type);
FUSELAGE_TRAIT(reference, reference);
FUSELAGE_TRAIT(pointer, pointer);
FUSELAGE_TRAIT(difference, difference_type);
#undef FUSELAGE_TRAIT

template <class It>
using iterator_system_t = typename iterator_system<It>::type;
template <class It>
using iterator_traversal_t = typename iterator_traversal<It>::type;

template <class It>
inline constexpr bool is_contiguous_iterator_v = detail::algorithms::contiguous<It>;
template <class It>
using is_contiguous_iterator = std::bool_constant<is_contiguous_iterator_v<It>>;

using input_host_iterator_tag = std::input_iterator_tag;
using output_host_iterator_tag = std::output_iterator_tag;
using forward_host_iterator_tag = std::forward_iterator_tag;
using bidirectional_host_iterator_tag = std::bidirectional_iterator_tag;
using random_access_host_iterator_tag = std::random_access_iterator_tag;

template <class T>
using device_malloc_allocator = device_allocator<T>;
template <class T>
using device_new_allocator = device_allocator<T>;
template <class T>
using universal_host_pinned_vector = universal_vector<T, universal_host_pinned_allocator<T>>;

namespace cuda {

using namespace ::fuselage::stl::cuda;

using tag = device_system_tag;
template <class Derived>
using execution_policy = device_execution_policy<Derived>;
template <class T>
using pointer = device_ptr<T>;
template <class T>
using universal_pointer = universal_ptr<T>;
template <class T>
using allocator = device_allocator<T>;
template <class T, class Allocator = allocator<T>>
using vector = device_vector<T, Allocator>;

template <class T = void>
pointer<T> malloc(std::size_t count) {
  return device_malloc<T>(count);
}
inline void free(const pointer<const void>& first) { device_free(first); }

}  // namespace cuda

namespace cpp {

using tag = host_system_tag;
inline constexpr auto par = host;

}  // namespace cpp

namespace system {

namespace cpp = thrust::cpp;
namespace cuda = thrust::cuda;
using thrust::cuda_category, thrust::errc, thrust::error_category, thrust::error_code, thrust::error_condition,
    thrust::generic_category, thrust::system_category, thrust::system_error;

}  // namespace system
}  // namespace thrust
FUSELAGE_DETAIL_END_SHARED

#include <fuselage/thrust/raw_memory.hpp>

#if __has_include(<cuda/functional>)
#include <fuselage/thrust/libcudacxx.hpp>
#endif
