// From a call to the algorithm: finds the policy's own overload, or else decides between host and device.
#pragma once

#include <fuselage/device.hpp>
#include <fuselage/stl/iterators/sources.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail {

/// Each algorithm is a function here. It takes where to run, and then Thrust's arguments.
namespace algorithms {

struct on_host {};

struct on_device {
  void finish(fl::device where) const {
    if (waits) finish_work(where);
  }

  bool waits = true;
};

/// For a copy between the two.
struct across : on_device {};

/// With a policy that has its own `for_each`.
template <class On, class Policy>
struct intercepted : On {
  Policy* policy;
};

template <class On>
concept hosted = std::is_base_of_v<on_host, On>;

/// It also keeps these functions out of the search for a policy's overloads.
template <class On>
concept venue = hosted<On> || std::is_base_of_v<on_device, On>;

template <class On>
concept is_intercepted = requires(On on) {
  on.policy;
};

}  // namespace algorithms

/// Names are looked up from here, so that only a policy's namespace can supply them.
namespace overloads {

void for_each() = delete;

struct idle {
  void operator()(const auto&) const {}
};

template <class Policy, class It, class F>
auto own_for_each(Policy& policy, It first, It last, F f) -> decltype(for_each(policy, first, last, f)) {
  return for_each(policy, first, last, f);
}

template <class Policy>
concept has_for_each = requires(Policy& policy, counting_iterator<int> it) {
  overloads::own_for_each(policy, it, it, idle{});
};

}  // namespace overloads

/// `loop` is an algorithm that a policy's `for_each` sees, and a `copy` may cross between host and device.
enum class role { plain, loop, copy };

template <class Derived>
Derived& derived(const execution_policy<Derived>& policy) {
  return const_cast<Derived&>(static_cast<const Derived&>(policy));
}

template <class X>
concept policy = requires(const X& x) {
  detail::derived(x);
};

struct no_policy {};

/// An iterator that `retag` gave a user's policy for a system.
template <class It>
concept has_own_system = policy<typename It::iterator_category::system> &&
                         !std::is_same_v<typename It::iterator_category::system, host_system_tag> &&
                         !std::is_same_v<typename It::iterator_category::system, device_system_tag>;

/// A device_reference that is given as a value is read first.
template <class X>
FUSELAGE_DETAIL_HD decltype(auto) argument(X&& x) {
  if constexpr (proxy<X>) {
    return detail::loaded(x);
  } else {
    return std::forward<X>(x);
  }
}

/// Whether `X` is an item for `It`, a device range of pointers, and so no iterator.
template <class X, class It>
concept pointer_item_for = std::is_pointer_v<X> && on_a_device<It> && std::is_pointer_v<value_of<It>> &&
    std::is_convertible_v<X, value_of<It>>;

template <role Role, class X, class... All>
constexpr unsigned nature_among() {
  return Role != role::copy && (pointer_item_for<X, All> || ...) ? 0U : nature_of<X>();
}

template <class Name, role Role>
class algorithm {
 public:
  template <class First, class... Rest>
  auto operator()(First&& first, Rest&&... rest) const {
    return dispatch(std::forward<First>(first), std::forward<Rest>(rest)...);
  }

  /// Device code can call this one.
  template <class First, class... Rest>
  requires std::is_same_v<std::remove_cvref_t<First>, host_policy> FUSELAGE_DETAIL_HD auto operator()(
      First&& first, Rest&&... rest) const {
#if FUSELAGE_DETAIL_ON_GPU
    return Name::run(algorithms::on_host{}, detail::argument(std::forward<Rest>(rest))...);
#else
    return dispatch(first, std::forward<Rest>(rest)...);
#endif
  }

 private:
  template <class First, class... Rest>
  static auto dispatch(First&& first, Rest&&... rest) {
    if constexpr (has_own_system<std::remove_cvref_t<First>>) {
      typename iterator_system<std::remove_cvref_t<First>>::type tag;
      return dispatch(tag, std::forward<First>(first), std::forward<Rest>(rest)...);
    } else if constexpr (!policy<First>) {
      no_policy none;
      return run(none, std::forward<First>(first), detail::argument(std::forward<Rest>(rest))...);
    } else if constexpr (requires { Name::overload(detail::derived(first), std::forward<Rest>(rest)...); }) {
      return Name::overload(detail::derived(first), std::forward<Rest>(rest)...);
    } else {
      return run(detail::derived(first), detail::argument(std::forward<Rest>(rest))...);
    }
  }

  template <class Policy, class... X>
  static auto run(Policy& policy, X&&... x) {
    using namespace algorithms;
    constexpr unsigned all = (nature_among<Role, std::decay_t<X>, std::decay_t<X>...>() | ...);
    constexpr bool asks_device = nature_of_system<Policy> == in_device;
    constexpr bool asks_host = nature_of_system<Policy> == in_host;
    constexpr bool has_host = (all & (asks_device ? in_host : in_host | raw)) != 0;
    constexpr bool has_device = asks_device || (all & in_device) != 0;
    static_assert(!has_host || !has_device || Role == role::copy || (can_link && std::is_same_v<Policy, host_policy>),
                  "fuselage: this call mixes host and device ranges, which only stl::copy may. Copy the data to one "
                  "side first. For a raw pointer to a device's memory, write stl::device_pointer_cast(pointer).");

    using On = std::conditional_t<has_host && has_device && Role == role::copy, across,
                                  std::conditional_t<has_host || asks_host, on_host, on_device>>;
    if constexpr (can_link && asks_host && !hosted<On>) {
      if (is_in_linked_call()) return Name::run(on_host{}, std::forward<X>(x)...);
    }
    On on;
    std::optional<current_device_scope> on_current_gpu;
    if constexpr (!hosted<On>) on_current_gpu.emplace();
    std::optional<stream_scope> scope;
    std::optional<temporaries_scope> temporaries;
    if constexpr (requires { policy.temporaries(); }) temporaries.emplace(policy.temporaries());
    if constexpr ((std::is_same_v<Policy, device_policy> || requires { policy.temporaries(); }) && !hosted<On>) {
      on.waits = policy.waits;
      scope.emplace(policy.queue);
    }
    if constexpr (Role == role::loop && overloads::has_for_each<Policy>) {
      return Name::run(intercepted<On, Policy>{on, &policy}, std::forward<X>(x)...);
    } else {
      return Name::run(on, std::forward<X>(x)...);
    }
  }
};

}  // namespace fuselage::stl::detail

/// Makes `stl::name` of the function of that name in `algorithms`. It is an object, so that a call with a user's policy
/// can look for the user's overload without finding itself.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define FUSELAGE_DETAIL_ALGORITHM(name, its_role)                             \
  namespace detail::overloads {                                               \
  void name(idle) = delete;                                                   \
  struct of_##name {                                                          \
    template <class... X>                                                     \
    static auto overload(X&&... x) -> decltype(name(std::forward<X>(x)...)) { \
      return name(std::forward<X>(x)...);                                     \
    }                                                                         \
    FUSELAGE_DETAIL_UNCHECKED                                                 \
    template <class... X>                                                     \
    FUSELAGE_DETAIL_HD static auto run(X&&... x) {                            \
      return algorithms::name(std::forward<X>(x)...);                         \
    }                                                                         \
  };                                                                          \
  }                                                                           \
  FUSELAGE_DETAIL_GLOBAL detail::algorithm<detail::overloads::of_##name, detail::role::its_role> name
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_DETAIL_END_SHARED
