// Functors made of functors.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <fuselage/detail/call.hpp>
#include <fuselage/detail/members.hpp>
#include <tuple>
#include <utility>

namespace fuselage {

namespace detail {

template <class First, class Then>
struct chained {
  First first;
  Then then;

  template <class... X>
  requires callable<First, X...>
  auto operator()(const X&... x) const { return call_on(then, detail::call(first, x...)); }
};

template <class... F>
struct forked {
  boost::hana::basic_tuple<F...> branches;

  template <class... X>
  requires(callable<F, X...>&&...) auto operator()(const X&... x) const {
    return boost::hana::unpack(branches, [&](const F&... f) {
      return std::tuple<decltype(detail::call(f, x...))...>{detail::call(f, x...)...};
    });
  }
};

template <class... F>
struct by_members {
  boost::hana::basic_tuple<F...> operators;

  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    if constexpr (count_members<A>() != sizeof...(F) || count_members<B>() != sizeof...(F)) {
      static_assert(never<A>, "fuselage: fl::memberwise takes one operator for each member of the elements.");
      return a;
    } else {
      return join_members(a, b, [&]<class Place>(Place, const auto& left, const auto& right) {
        return detail::call(boost::hana::at_c<Place::value>(operators), left, right);
      });
    }
  }
};

}  // namespace detail

/// Calls any functor as `map` would. A traced functor needs this only to call a FUSELAGE_FUNCTOR.
template <class F, class... X>
auto invoke(const F& f, const X&... x) {
  return detail::call(f, x...);
}

/// Calls each functor on the result of the one before. A tuple arrives as separate arguments.
template <class First, class... Rest>
auto chain(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    auto then = fuselage::chain(std::move(rest)...);
    return detail::chained<First, decltype(then)>{std::move(first), std::move(then)};
  }
}

/// Calls every functor on the same arguments, and gives the tuple of their results.
template <class... F>
auto fork(F... f) requires(sizeof...(F) > 0) {
  return detail::forked<F...>{boost::hana::basic_tuple<F...>{std::move(f)...}};
}

/// An operator on tuples, pairs, arrays or structs, which applies the k-th of these to their k-th members.
template <class... F>
auto memberwise(F... f) requires(sizeof...(F) > 0) {
  return detail::by_members<F...>{boost::hana::basic_tuple<F...>{std::move(f)...}};
}

}  // namespace fuselage
