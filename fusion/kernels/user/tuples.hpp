// Tuples, pairs and arrays for source functors.
#pragma once

#include "fusion/kernels/user/traits.hpp"

// clang-format off
namespace user::std {

/// As with C++20's `<=>`, a NaN ends a comparison, and makes all four of `<`, `<=`, `>` and `>=` false.
enum class standing { before, level, after, unordered };

template <class A, class B> constexpr standing standing_of(const A& a, const B& b) {
  if constexpr (requires(A x, B y) { x.compare(y); }) return a.compare(b);
  else if constexpr (requires(A x, B y) { float(x) + float(y); }) return a < b ? standing::before : b < a ? standing::after : a == b ? standing::level : standing::unordered;
  else return a < b ? standing::before : b < a ? standing::after : standing::level;
}

template <class A, class B> concept sequences = requires(A a, B b) { standing(a.compare(b)); };
template <class A, class B> requires sequences<A, B> constexpr bool operator<(const A& a, const B& b) { return a.compare(b) == standing::before; }
template <class A, class B> requires sequences<A, B> constexpr bool operator>(const A& a, const B& b) { return a.compare(b) == standing::after; }
template <class A, class B> requires sequences<A, B> constexpr bool operator<=(const A& a, const B& b) { return a.compare(b) <= standing::level; }
template <class A, class B> requires sequences<A, B> constexpr bool operator>=(const A& a, const B& b) { return b.compare(a) <= standing::level; }

template <class A, class B> struct pair;

// The last member comes first in memory, as it does on the host.
template <class... T> struct tuple {
  constexpr bool equals(const tuple&) const { return true; }
  constexpr standing compare(const tuple&) const { return standing::level; }
};

template <class T, class... Rest>
struct tuple<T, Rest...> : tuple<Rest...> {
  T head;

  constexpr tuple() : head() {}
  constexpr tuple(const T& first, const Rest&... others) : tuple<Rest...>(others...), head(first) {}
  tuple(const tuple&) = default;
  template <class U, class... More>
  constexpr tuple(const tuple<U, More...>& other) : tuple<Rest...>(other.tail()), head(other.head) {}
  constexpr tuple& operator=(const tuple& other) { head = other.head; tail() = other.tail(); return *this; }
  template <class U, class... More>
  constexpr tuple& operator=(const tuple<U, More...>& other) { head = other.head; tail() = other.tail(); return *this; }
  template <class A, class B>
  constexpr tuple& operator=(const pair<A, B>& other) { head = other.first; tail().head = other.second; return *this; }

  constexpr tuple<Rest...>& tail() { return *this; }
  constexpr const tuple<Rest...>& tail() const { return *this; }
  template <size_t I> constexpr auto& get() { if constexpr (I == 0) return head; else return tail().template get<I - 1>(); }
  template <size_t I> constexpr auto& get() const { if constexpr (I == 0) return head; else return tail().template get<I - 1>(); }
  template <class U, class... More> constexpr bool equals(const tuple<U, More...>& other) const { return head == other.head && tail().equals(other.tail()); }
  template <class U, class... More> constexpr standing compare(const tuple<U, More...>& other) const {
    const standing first = std::standing_of(head, other.head);
    return first != standing::level ? first : tail().compare(other.tail());
  }
};
template <class... T> tuple(T...) -> tuple<T...>;
template <class... T, class... U> constexpr bool operator==(const tuple<T...>& a, const tuple<U...>& b) { return a.equals(b); }

template <class A, class B>
struct pair {
  using first_type = A;
  using second_type = B;
  A first;
  B second;

  constexpr pair() : first(), second() {}
  constexpr pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D> constexpr pair(const pair<C, D>& other) : first(other.first), second(other.second) {}
  template <class C, class D> constexpr operator tuple<C, D>() const { return tuple<C, D>(first, second); }

  template <size_t I> constexpr auto& get() { if constexpr (I == 0) return first; else return second; }
  template <size_t I> constexpr auto& get() const { if constexpr (I == 0) return first; else return second; }
  constexpr bool operator==(const pair& other) const { return first == other.first && second == other.second; }
  constexpr standing compare(const pair& other) const { return tuple<A, B>(first, second).compare(tuple<A, B>(other.first, other.second)); }
};

template <class T, size_t N>
struct array {
  using value_type = T;
  using size_type = size_t;
  T items[N];

  static constexpr size_t size() { return N; }
  static constexpr bool empty() { return false; }
#define FL_ACCESS(result, declarator, value) \
  constexpr T result declarator { return value; } \
  constexpr const T result declarator const { return value; }
  FL_ACCESS(&, operator[](size_t i), items[i]) FL_ACCESS(&, at(size_t i), (assert(i < N), items[i]))
  FL_ACCESS(&, front(), items[0]) FL_ACCESS(&, back(), items[N - 1])
  FL_ACCESS(*, data(), items) FL_ACCESS(*, begin(), items) FL_ACCESS(*, end(), items + N)
#undef FL_ACCESS
  constexpr const T* cbegin() const { return items; }
  constexpr const T* cend() const { return items + N; }
  template <size_t I> constexpr T& get() { return items[I]; }
  template <size_t I> constexpr const T& get() const { return items[I]; }
  constexpr void fill(const T& x) { for (T& item : items) item = x; }
  constexpr bool operator==(const array& other) const { for (size_t i = 0; i < N; ++i) if (!(items[i] == other[i])) return false; return true; }
  constexpr standing compare(const array& other) const {
    standing found = standing::level;
    for (size_t i = 0; i < N && found == standing::level; ++i) found = std::standing_of(items[i], other[i]);
    return found;
  }
};
template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <class X> struct tuple_size;
template <class... T> struct tuple_size<tuple<T...>> : std::integral_constant<size_t, sizeof...(T)> {};
template <class A, class B> struct tuple_size<pair<A, B>> : std::integral_constant<size_t, 2> {};
template <class T, size_t N> struct tuple_size<array<T, N>> : std::integral_constant<size_t, N> {};
template <class X> struct tuple_size<const X> : tuple_size<X> {};
template <class X> constexpr size_t tuple_size_v = tuple_size<X>::value;

template <size_t I, class X> struct tuple_element;
template <size_t I, class T, class... Rest> struct tuple_element<I, tuple<T, Rest...>> : tuple_element<I - 1, tuple<Rest...>> {};
template <class T, class... Rest> struct tuple_element<0, tuple<T, Rest...>> { using type = T; };
template <size_t I, class A, class B> struct tuple_element<I, pair<A, B>> : tuple_element<I, tuple<A, B>> {};
template <size_t I, class T, size_t N> struct tuple_element<I, array<T, N>> { using type = T; };
template <size_t I, class X> struct tuple_element<I, const X> { using type = const typename tuple_element<I, X>::type; };
template <size_t I, class X> using tuple_element_t = typename tuple_element<I, X>::type;

struct ignored { template <class T> constexpr const ignored& operator=(const T&) const { return *this; } };
static constexpr ignored ignore{};

template <size_t I, class X> constexpr auto& get(X&& x) { return x.template get<I>(); }
template <class... T> constexpr tuple<T...> make_tuple(T... x) { return {x...}; }
template <class... T> constexpr tuple<T&...> tie(T&... x) { return {x...}; }
template <class... T> constexpr tuple<T...> forward_as_tuple(T&&... x) { return {x...}; }
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }
template <class F, class X, size_t... I> constexpr decltype(auto) apply_at(F& f, X& x, std::index_sequence<I...>) { return f(std::get<I>(x)...); }
template <class F, class X> constexpr decltype(auto) apply(F&& f, X&& x) { return std::apply_at(f, x, std::make_index_sequence<tuple_size_v<std::remove_cvref_t<X>>>{}); }

}  // namespace user::std

// Structured bindings look for these.
namespace std {

template <class> struct tuple_size;
template <user::size_t, class> struct tuple_element;

#define FL_BIND(qualifier) \
  template <class... T> struct tuple_size<qualifier user::std::tuple<T...>> : user::std::tuple_size<user::std::tuple<T...>> {}; \
  template <class T, user::size_t N> struct tuple_size<qualifier user::std::array<T, N>> : user::std::tuple_size<user::std::array<T, N>> {}; \
  template <user::size_t I, class... T> struct tuple_element<I, qualifier user::std::tuple<T...>> : user::std::tuple_element<I, qualifier user::std::tuple<T...>> {}; \
  template <user::size_t I, class T, user::size_t N> struct tuple_element<I, qualifier user::std::array<T, N>> { using type = qualifier T; };
FL_BIND() FL_BIND(const)
#undef FL_BIND

}  // namespace std
// clang-format on
