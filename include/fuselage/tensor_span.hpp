// An array in anyone's memory, with any strides.
#pragma once

#include <array>
#include <fuselage/control.hpp>
#include <fuselage/sources.hpp>
#include <fuselage/span.hpp>
#include <fuselage/tensor_expr.hpp>

namespace fuselage {

namespace detail {

template <std::size_t N>
std::array<std::int64_t, N> dense_strides(const shape<N>& of) {
  std::array<std::int64_t, N> strides{};
  fill_dense_strides(of.extents, strides);
  return strides;
}

/// The item's place in its range. Each index is checked against its own extent, as one of a sequence is.
template <std::size_t N>
val<std::int64_t> checked_position(const std::array<val<std::int64_t>, N>& indices, const shape<N>& of,
                                   const std::array<std::int64_t, N>& strides, std::int64_t first) {
  const number_rule as_arguments(false);
  val<std::int64_t> position = first;
  val<bool> is_inside = literal(true);
  for (std::size_t k = 0; k < N; ++k) {
    const auto exists = tabulate<bool>("axis", of.extents[k], [](const auto&) { return literal(true); });
    is_inside = is_inside && load<bool>(trace_table(access::node(exists)), indices[k], true);
    position += indices[k] * strides[k];
  }
  return val<std::int64_t>(
      from_id{trace_op(op::checked_position, type::i64, leaf_access::read(is_inside), leaf_access::read(position))});
}

}  // namespace detail

/// `tensor_span<const T, N>` is read-only. One of a `tensor`, or of a `vector`'s span, keeps that alive.
/// Strides count items. They may be negative, and for reading zero.
template <class T, std::size_t N>
class tensor_span {
  static_assert(detail::check_rank<N>());

 public:
  using value_type = std::remove_const_t<T>;
  using strides_type = std::array<std::int64_t, N>;

  /// Wraps GPU memory or host memory, with no copy. `data` is the item whose indices are all 0.
  template <class Pointer>
  requires detail::item_of<detail::pointee_t<Pointer>, T> tensor_span(const Pointer& data, const fuselage::shape<N>& of,
                                                                      const strides_type& strides)
      : tensor_span(borrowed(detail::address_to_wrap(data), detail::range_of(of.extents, strides)), of, strides) {}

  /// The same, row-major with no gaps.
  template <class Pointer>
  requires detail::item_of<detail::pointee_t<Pointer>, T> tensor_span(const Pointer& data, const fuselage::shape<N>& of)
      : tensor_span(data, of, detail::dense_strides(of)) {}

  /// All of a span's items, row-major.
  tensor_span(const span<T>& items, const fuselage::shape<N>& of)
      : tensor_span(detail::access::memory(items), of, detail::dense_strides(of)) {
    detail::check_items_in(of.extents, items.size());
  }

  tensor_span(tensor<value_type, N>& owner)
      : tensor_span(detail::access::memory(owner), owner.shape(), owner.strides()) {}
  tensor_span(const tensor<value_type, N>& owner) requires std::is_const_v<T>
      : tensor_span(detail::access::memory(owner), owner.shape(), owner.strides()) {}

  template <detail::item_of<T> U>
  tensor_span(const tensor_span<U, N>& other)
      : tensor_span(detail::access::memory(other), other.shape(), other.strides()) {}

  // Moving copies, so that no span is ever without its storage.
  tensor_span(const tensor_span&) = default;
  tensor_span& operator=(const tensor_span&) = default;
  ~tensor_span() = default;

  const fuselage::shape<N>& shape() const { return shape_; }
  const strides_type& strides() const { return strides_; }
  std::int64_t size() const { return detail::items_in(shape_.extents); }
  bool empty() const { return size() == 0; }
  T* data() const { return static_cast<T*>(detail::take_pointer(range_.address(*element()))) + first(); }
  device where() const { return range_.current().where; }

  /// The items whose index on `axis` is `first`, `first + step` and so on, before `last`.
  tensor_span slice(std::int64_t axis, std::int64_t first, std::int64_t last, std::int64_t step = 1) const {
    const std::size_t k = detail::checked_axis(axis, N);
    tensor_span part = *this;
    part.shape_.extents[k] = detail::slice_length(first, last, step, shape_.extents[k]);
    if (part.empty()) return {range_.part(0, 0), part.shape_, strides_};
    if (part.shape_.extents[k] > 1) part.strides_[k] *= step;
    const detail::strided_range own = detail::range_of(part.shape_.extents, part.strides_);
    part.range_ = range_.part(this->first() + first * strides_[k] - own.first, own.length);
    return part;
  }

  /// Waits and copies, in row-major order.
  std::vector<value_type> to_host() const { return tensor_expr<value_type, N>(*this).to_host(); }

  /// Inside a functor, a reference to an item: copying it loads, and assigning to it stores.
  template <detail::leaf... Index>
  auto& operator()(const Index&... index) const {
    static_assert(sizeof...(Index) == N, "fuselage: a tensor_span takes one index for each axis.");
    static_assert((std::is_integral_v<detail::plain_t<Index>> && ...),
                  "fuselage: an index is an integer. Convert it with fl::cast<int>.");
    return detail::place_in<T>(detail::trace_table(element(), range_),
                               detail::checked_position<N>({val<std::int64_t>(index)...}, shape_, strides_, first()));
  }

 private:
  friend detail::access;
  tensor_span(detail::view range, const fuselage::shape<N>& of, const strides_type& strides)
      : range_(std::move(range)), shape_(of), strides_(strides) {}

  static const detail::layout* element() { return detail::layout_of<value_type>(); }
  static detail::view borrowed(const T* data, detail::strided_range range) {
    return detail::borrow(*element(), data != nullptr ? data - range.first : data, range.length);
  }

  std::int64_t first() const { return detail::range_of(shape_.extents, strides_).first; }
  const detail::view& memory() const { return range_; }
  detail::node_ptr node() const {
    return detail::make_strided(detail::make_input(element(), range_, detail::rank::sequence), shape_.extents,
                                strides_);
  }

  detail::view range_;  ///< From its lowest item to its highest.
  fuselage::shape<N> shape_;
  strides_type strides_;
};

template <class Pointer, std::size_t N>
tensor_span(const Pointer&, const shape<N>&) -> tensor_span<detail::pointee_t<Pointer>, N>;
template <class Pointer, std::size_t N>
tensor_span(const Pointer&, const shape<N>&, const std::type_identity_t<std::array<std::int64_t, N>>&)
    -> tensor_span<detail::pointee_t<Pointer>, N>;
template <class T, std::size_t N>
tensor_span(tensor<T, N>&) -> tensor_span<T, N>;
template <class T, std::size_t N>
tensor_span(const tensor<T, N>&) -> tensor_span<const T, N>;

}  // namespace fuselage
