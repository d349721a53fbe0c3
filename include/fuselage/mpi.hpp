// Sequences and tensors that are spread across the ranks of an MPI communicator. Link with `fuselage::mpi`.
//
// A sharded sequence is its ranks' parts, end to end, and has their total length. Every rank evaluates the same
// pipelines on it, in the same order. So all the functions here but `first_position` are collective, as `eval` then is.
#pragma once

#include <mpi.h>

#include <array>
#include <fuselage/detail/shards.hpp>
#include <fuselage/eval.hpp>
#include <memory>
#include <utility>

namespace fuselage::mpi {

/// Copies share one duplicate of the user's communicator, so Fuselage's messages never meet the user's own.
class communicator {
 public:
  /// Starts MPI, if the program has not, and then ends it at exit. Unless FUSELAGE_DEVICE names one device, it makes
  /// the GPU whose number is this rank's on its machine the default device. With too few GPUs, ranks share them.
  /// Unless the number of OpenMP threads has been set, ranks that may run on the same cores divide them.
  explicit communicator(MPI_Comm users);

  // Moving copies, so that no communicator is ever empty.
  communicator(const communicator&) = default;
  communicator& operator=(const communicator&) = default;
  ~communicator() = default;

  int rank() const { return group_->rank(); }
  int size() const { return group_->size(); }

 private:
  friend detail::access;
  const std::shared_ptr<detail::ranks>& nodes() const { return group_; }

  std::shared_ptr<detail::ranks> group_;
};

}  // namespace fuselage::mpi

namespace fuselage::detail {

/// A vector or a tensor, as `X` is a sequence or a tensor.
template <class X>
using owner_like = std::conditional_t<any_tensor<X>, tensor<value_t<X>, axes_of<X>>, vector<value_t<X>>>;

template <class X>
owner_like<X> own_like(storage items, [[maybe_unused]] per_axis extents) {
  if constexpr (any_tensor<X>) {
    return access::wrap<owner_like<X>>(std::move(items), extents);
  } else {
    return access::wrap<owner_like<X>>(std::move(items));
  }
}

}  // namespace fuselage::detail

namespace fuselage::mpi {

/// The sequence that has each rank's `own` items, in the order of the ranks. Any may have none. Move a vector in, to
/// spare the copy.
template <class T>
vector<T> shard(const communicator& world, vector<T> own) {
  using namespace detail;
  std::array extents{std::int64_t{0}};
  return access::wrap<vector<T>>(make_sharded(
      access::nodes(world), *layout_of<T>(), [&] { return access::memory(own); }, extents));
}

/// The same, on the spans' own memory.
template <class T>
span<T> shard(const communicator& world, span<T> own) {
  using namespace detail;
  std::array extents{std::int64_t{0}};
  const auto memory = [&] { return access::memory(own); };
  return access::wrap<span<T>>(
      variable(make_sharded(access::nodes(world), *layout_of<std::remove_const_t<T>>(), memory, extents)).whole());
}

/// Tensors are joined along their first axis, and must agree in the others.
template <class T, std::size_t N>
tensor<T, N> shard(const communicator& world, tensor<T, N> own) {
  using namespace detail;
  std::array extents = own.shape().extents;
  storage all = make_sharded(
      access::nodes(world), *layout_of<T>(), [&] { return access::memory(own); }, extents);
  return access::wrap<tensor<T, N>>(std::move(all), per_axis(extents));
}

/// Each rank evaluates an even share of what all ranks could compute, such as `fl::iota(n)` or a random sequence.
template <detail::has_axes X>
auto distribute(const communicator& world, const X& x) {
  const detail::node_ptr root = detail::access::node(x);
  return detail::own_like<X>(detail::evaluate_evenly(root, detail::access::nodes(world)), detail::extents_of(*root));
}

/// Evaluates, and moves items so that the shards' lengths, or first extents, differ by at most 1.
template <detail::has_axes X>
auto rebalance(const X& x) {
  const detail::node_ptr root = detail::access::node(x);
  return detail::own_like<X>(detail::evaluate_evenly(root, nullptr), detail::extents_of(*root));
}

/// Evaluates, and gives every rank all the items. The result is not sharded.
template <detail::has_axes X>
auto all_gather(const X& x) {
  const detail::node_ptr root = detail::access::node(x);
  return detail::own_like<X>(detail::evaluate_whole(root), detail::extents_of(*root));
}

/// Evaluates, and gives this rank's items. The result is not sharded.
template <detail::has_axes X>
auto local(const X& x) {
  using namespace detail;
  const node_ptr root = access::node(x);
  std::array<std::int64_t, axes_of<X>> extents{};
  std::ranges::copy(extents_of(*root), extents.begin());
  storage own = evaluate_own(root, extents);
  return own_like<X>(std::move(own), extents);
}

/// The position, in the whole of a vector, span or tensor, of this rank's first item.
template <class X>
std::int64_t first_position(const X& stored) {
  return detail::first_own_position(detail::access::memory(stored));
}

}  // namespace fuselage::mpi
