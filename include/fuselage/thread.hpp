// What a functor of a `kernel` knows about the thread that runs it.
#pragma once

#include <cstdint>
#include <fuselage/detail/element_conversions.hpp>

namespace fuselage {

/// As a source functor or a linked one receives it. A traced functor gets the same members as `val`s.
class thread {
 public:
  /// For calling a functor on the host.
  constexpr thread(int block_index, int local_index, int block_count, int block_size)
      : block_index_(block_index), local_index_(local_index), block_count_(block_count), block_size_(block_size) {}

  /// Among all the threads of the grid.
  constexpr std::int64_t index() const { return std::int64_t{block_index_} * block_size_ + local_index_; }
  /// Within its block.
  constexpr int local_index() const { return local_index_; }
  constexpr int block_index() const { return block_index_; }
  constexpr int block_size() const { return block_size_; }
  constexpr int block_count() const { return block_count_; }

 private:
  // A linked functor is given these four words, in this order.
  int block_index_;
  int local_index_;
  int block_count_;
  int block_size_;
};

namespace detail {

class traced_thread {
 public:
  val<std::int64_t> index() const { return val<std::int64_t>(from_id{trace_op(op::index, type::i64)}); }
  val<int> local_index() const { return figure(op::local_index); }
  val<int> block_index() const { return figure(op::block_index); }
  val<int> block_size() const { return figure(op::block_size); }
  val<int> block_count() const { return figure(op::block_count); }

 private:
  static val<int> figure(op which) { return val<int>(from_id{trace_op(which, type::i32)}); }
};

template <>
struct forms<traced_thread> {
  static constexpr bool has_val = true;
};

}  // namespace detail
}  // namespace fuselage
