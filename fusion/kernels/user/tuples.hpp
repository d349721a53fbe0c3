// Tuples, pairs and arrays for source functors.
#pragma once

#include "fusion/kernels/user/standard.hpp"

// clang-format off
namespace user::std {

// The last member comes first in memory, as it does on the host.
template <class... T> struct tuple {
  constexpr bool operator==(const tuple&) const { return true; }
  constexpr bool operator<(const tuple&) const { return false; }
};

template <class T, class... Rest>
struct tuple<T, Rest...> : tuple<Rest...> {
  T head;

  constexpr tuple() : head() {}
  constexpr tuple(const T& first, const Rest&... others) : tuple<Rest...>(others...), head(first) {}
  template <class U, class... More>
  constexpr tuple(const tuple<U, More...>& other) : tuple<Rest...>(other.tail()), head(other.head) {}
  template <class U, class... More>
  constexpr tuple& operator=(const tuple<U, More...>& other) { head = other.head; tail() = other.tail(); return *this; }

  constexpr tuple<Rest...>& tail() { return *this; }
  constexpr const tuple<Rest...>& tail() const { return *this; }
  template <size_t I> constexpr auto& get() { if constexpr (I == 0) return head; else return tail().template get<I - 1>(); }
  template <size_t I> constexpr const auto& get() const { return const_cast<tuple&>(*this).template get<I>(); }
  constexpr bool operator==(const tuple& other) const { return head == other.head && tail() == other.tail(); }
  constexpr bool operator<(const tuple& other) const { return head < other.head || (!(other.head < head) && tail() < other.tail()); }
  constexpr bool operator>(const tuple& other) const { return other < *this; }
};
template <class... T> tuple(T...) -> tuple<T...>;

template <class A, class B>
struct pair {
  A first;
  B second;

  constexpr pair() : first(), second() {}
  constexpr pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D> constexpr pair(const pair<C, D>& other) : first(other.first), second(other.second) {}
  constexpr operator tuple<A, B>() const { return {first, second}; }

  template <size_t I> constexpr auto& get() { if constexpr (I == 0) return first; else return second; }
  template <size_t I> constexpr const auto& get() const { return const_cast<pair&>(*this).template get<I>(); }
  constexpr bool operator==(const pair& other) const { return first == other.first && second == other.second; }
  constexpr bool operator<(const pair& other) const { return tuple(first, second) < tuple(other.first, other.second); }
  constexpr bool operator>(const pair& other) const { return other < *this; }
};

template <class T, size_t N>
struct array {
  T items[N];

  static constexpr size_t size() { return N; }
  constexpr T& operator[](size_t i) { return items[i]; }
  constexpr const T& operator[](size_t i) const { return items[i]; }
  constexpr T* begin() { return items; }
  constexpr const T* begin() const { return items; }
  constexpr T* end() { return items + N; }
  constexpr const T* end() const { return items + N; }
  template <size_t I> constexpr T& get() { return items[I]; }
  template <size_t I> constexpr const T& get() const { return items[I]; }
};
template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <size_t I, class X> constexpr auto& get(X&& x) { return x.template get<I>(); }
template <class... T> constexpr tuple<T...> make_tuple(T... x) { return {x...}; }
template <class... T> constexpr tuple<T&...> tie(T&... x) { return {x...}; }
template <class... T> constexpr tuple<T...> forward_as_tuple(T&&... x) { return {x...}; }
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class T> T without_reference(const T&);

}  // namespace user::std

// Structured bindings look for these.
namespace std {

template <class> struct tuple_size;
template <user::size_t, class> struct tuple_element;

template <class... T> struct tuple_size<user::std::tuple<T...>> { static constexpr user::size_t value = sizeof...(T); };
template <class T, user::size_t N> struct tuple_size<user::std::array<T, N>> { static constexpr user::size_t value = N; };
template <class... T> struct tuple_size<const user::std::tuple<T...>> : tuple_size<user::std::tuple<T...>> {};
template <class T, user::size_t N> struct tuple_size<const user::std::array<T, N>> : tuple_size<user::std::array<T, N>> {};

template <user::size_t I, class... T> struct tuple_element<I, user::std::tuple<T...>> {
  using type = decltype(user::std::without_reference(user::std::tuple<T...>().template get<I>()));
};
template <user::size_t I, class T, user::size_t N> struct tuple_element<I, user::std::array<T, N>> { using type = T; };
template <user::size_t I, class... T> struct tuple_element<I, const user::std::tuple<T...>> {
  using type = const typename tuple_element<I, user::std::tuple<T...>>::type;
};
template <user::size_t I, class T, user::size_t N> struct tuple_element<I, const user::std::array<T, N>> { using type = const T; };

}  // namespace std
// clang-format on
