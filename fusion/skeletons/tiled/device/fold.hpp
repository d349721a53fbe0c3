// Reductions: lanes, then tasks, and the last task to finish folds the others' results in order.
#pragma once

#include "fusion/kernels/cpu/cascade.hpp"
#include "fusion/kernels/cpu/grid.hpp"
#include "fusion/kernels/cpu/lanes.hpp"
#include "fusion/skeletons/tiled/device/partial.hpp"

namespace fuselage::parts {

template <class T, class Op>
struct ordered_fold {
  using value_type = T;
  static constexpr u32 block_tiles = 1;

  const Op& op;
  partial<T> total{};

  FL_INLINE void add(int, const T& item) { total.add(op, item); }
  FL_INLINE void end_tile() {}
  FL_INLINE void end_task() {}
  FL_INLINE void publish(scratch_cursor& scratch, const task& work) const {
    scratch.take<T>(work.count)[work.number] = total;
  }

  FL_INLINE void collect(scratch_cursor& scratch, const task& work) {
    const partial<T>* tasks = scratch.take<T>(work.count);
    total.any = false;
    for (u32 number = 0; number < work.count; ++number) total.add(op, tasks[number]);
  }
};

// `Op` takes a lane's items in order, and `Merge` joins lanes in any.
template <class T, class Op, class Merge>
struct lane_fold : ordered_fold<T, Merge> {
  static constexpr u32 block_tiles = 128;

  const Op& add_next;
  lanes<T> values{};
  int filled[tile_items] = {};

  FL_INLINE void add(int lane, const T& item) {
    const T before = values.get(lane);
    values.set(lane, filled[lane] != 0 ? add_next(before, item) : item);
    filled[lane] = 1;
  }

  FL_INLINE bool has_other_than(const T& identity) const {
    bool found = false;
    for (int lane = 0; lane < tile_items; ++lane) found |= filled[lane] != 0 && values.get(lane) != identity;
    return found;
  }

  FL_INLINE void end_task() {
    for (int lane = 0; lane < tile_items; ++lane) {
      if (filled[lane] != 0) this->total.add(this->op, values.get(lane));
      filled[lane] = 0;
    }
  }
};

// For an operator that rounds floats: each block of tiles starts from nothing, and blocks and tasks join in a cascade.
template <class Fold>
struct blocked_fold : Fold {
  using state = partial<typename Fold::value_type>;

  cascade<state> blocks{};
  u64 tiles = 0;

  FL_INLINE void end_tile() {
    if (++tiles % Fold::block_tiles != 0) return;
    Fold::end_task();
    blocks.add(*this, this->total, tiles / Fold::block_tiles);
    this->total.any = false;
  }

  FL_INLINE void end_task() {
    Fold::end_task();
    this->total = join(blocks.total(*this), this->total);
  }

  FL_INLINE void collect(scratch_cursor& scratch, const task& work) {
    const state* tasks = scratch.take<typename Fold::value_type>(work.count);
    blocks = {};
    for (u32 number = 0; number < work.count; ++number) blocks.add(*this, tasks[number], number + 1);
    this->total = blocks.total(*this);
  }

  FL_INLINE state join(state a, const state& b) const {
    a.add(this->op, b);
    return a;
  }
};

template <class Grid, class Fold>
FL_INLINE auto blocked(const Grid&, const Fold& plain) {
  return blocked_fold<Fold>{plain};
}

template <class T, class Op>
FL_INLINE auto fold_in_order(const Op& op) {
  return ordered_fold<T, Op>{op};
}

template <class T, class Op, class Merge>
FL_INLINE auto fold_any_order(const Op& op, const Merge& merge) {
  return lane_fold<T, Op, Merge>{{merge}, op};
}

// True in the one task whose folds then hold the totals.
template <class Grid, class... Fold>
FL_INLINE bool finish(const Grid& grid, void* scratch, Fold&... folds) {
  (folds.end_task(), ...);
  if (grid.work.count == 1) return true;

  scratch_cursor out(scratch);
  (folds.publish(out, grid.work), ...);
  if (__atomic_add_fetch(static_cast<u32*>(scratch), 1, __ATOMIC_ACQ_REL) != grid.work.count) return false;

  scratch_cursor in(scratch);
  (folds.collect(in, grid.work), ...);
  return true;
}

}  // namespace fuselage::parts
