// An owning array on a device.
#pragma once

#include <fuselage/tensor_span.hpp>
#include <fuselage/vector.hpp>
#include <utility>
#include <vector>

namespace fuselage {

/// Its items are row-major, with no gaps. It is copied, moved and assigned as a `vector` is.
template <class T, std::size_t N>
class tensor {
  static_assert(detail::check_rank<N>());

 public:
  using value_type = T;

  tensor() = default;

  /// Zeros.
  explicit tensor(const fuselage::shape<N>& of, device where = default_device())
      : items_(detail::items_in(of.extents), where), shape_(of) {}

  /// The items come in row-major order.
  tensor(const fuselage::shape<N>& of, const std::vector<T>& items, device where = default_device())
      : items_((detail::check_items_in(of.extents, std::ssize(items)), items), where), shape_(of) {}

  /// Evaluates an expression, or copies a span, converting its elements to T.
  template <detail::has_axes X>
  requires(detail::axes_of<X> == N) tensor(const X& x) { *this = x; }

  tensor(const tensor& other, device where) : items_(other.items_, where), shape_(other.shape_) {}

  tensor(const tensor&) = default;
  tensor& operator=(const tensor&) = default;
  tensor(tensor&& other) noexcept { *this = std::move(other); }
  ~tensor() = default;

  tensor& operator=(tensor&& other) noexcept {
    items_ = std::move(other.items_);
    shape_ = std::exchange(other.shape_, no_items);
    return *this;
  }

  /// Evaluates, and takes on the shape. If the number of items stays the same, they are written in place.
  template <detail::has_axes X>
  requires(detail::axes_of<X> == N) tensor& operator=(const X& x) {
    const tensor_expr<detail::value_t<X>, N> source(x);
    items_ = detail::access::wrap<expr<detail::value_t<X>>>(detail::make_flat(detail::access::node(source)));
    shape_ = source.shape();
    return *this;
  }

  const fuselage::shape<N>& shape() const { return shape_; }
  std::array<std::int64_t, N> strides() const { return detail::dense_strides(shape_); }
  std::int64_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  T* data() { return items_.data(); }
  const T* data() const { return items_.data(); }
  device where() const { return items_.where(); }

  /// Waits and copies, in row-major order.
  std::vector<T> to_host() const { return items_.to_host(); }

 private:
  friend detail::access;
  static constexpr fuselage::shape<N> no_items{std::array<std::int64_t, N>{}};

  tensor(detail::storage contents, detail::per_axis extents)
      : items_(detail::access::wrap<vector<T>>(std::move(contents))), shape_(detail::shape_from<N>(extents)) {}

  detail::view memory() const { return detail::access::memory(items_); }
  detail::node_ptr node() const { return detail::make_reshape(detail::access::node(items_), shape_.extents); }

  vector<T> items_;
  fuselage::shape<N> shape_ = no_items;
};

template <detail::has_axes X>
tensor(const X&) -> tensor<detail::value_t<X>, detail::axes_of<X>>;

}  // namespace fuselage
