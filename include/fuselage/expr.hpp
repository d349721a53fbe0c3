// Lazy values: descriptions of work, which cost nothing on the device until they are evaluated.
#pragma once

#include <cstdint>
#include <fuselage/detail/lazy.hpp>
#include <vector>

namespace fuselage {

namespace stl::detail {

template <class T>
class expr_iterator;

}  // namespace stl::detail

namespace detail {

/// A shared node. Moving copies, so that no handle is ever empty.
class handle {
 public:
  handle(const handle&) = default;
  handle& operator=(const handle&) = default;
  ~handle() = default;

 protected:
  friend access;
  explicit handle(node_ptr root) : root_(std::move(root)) {}
  const node_ptr& node() const { return root_; }

 private:
  node_ptr root_;
};

}  // namespace detail

/// A sequence of T that is yet to be computed.
template <class T>
class expr : public detail::handle {
 public:
  using value_type = T;

  template <detail::sequence X>
  requires std::is_same_v<detail::value_t<X>, T> expr(const X& x) : handle(detail::access::node(x)) {}

  /// After a filter, this evaluates the count and waits.
  std::int64_t size() const {
    std::int64_t count = detail::length_of(*node());
    if (detail::has_dynamic_length(*node())) detail::run_to_host(detail::count_of(node()), &count);
    return count;
  }

  /// For the algorithms of `fuselage::stl`, which fuse the sequence in. `end` calls `size`.
  auto begin() const { return stl::detail::expr_iterator<T>(*this, 0); }
  auto end() const { return begin() + size(); }

  /// Evaluates, waits and copies.
  std::vector<T> to_host() const { return detail::to_host<T>(detail::variable(detail::evaluate(node())).whole()); }

 private:
  friend detail::access;
  explicit expr(detail::node_ptr root) : handle(std::move(root)) {}
};

/// One T that is yet to be computed. Beside a sequence it is broadcast.
template <class T>
class scalar_expr : public detail::handle {
 public:
  using value_type = T;

  scalar_expr(const scalar<T>& x) : handle(detail::access::node(x)) {}

  /// Evaluates, waits and copies.
  T get() const {
    T result = detail::blank<T>();
    detail::run_to_host(node(), std::addressof(result));
    return result;
  }

  /// Inside a functor, the value. Arithmetic with a traced value needs no such call.
  auto value() const { return detail::captured(*this); }

 private:
  friend detail::access;
  explicit scalar_expr(detail::node_ptr root) : handle(std::move(root)) {}
};

/// A change to memory that is yet to be made. Pass it to `eval`.
class [[nodiscard]] effect : public detail::handle {
  friend detail::access;
  explicit effect(detail::node_ptr root) : handle(std::move(root)) {}
};

}  // namespace fuselage
