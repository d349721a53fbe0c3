// A chain whose scans use vector instructions, whatever their operators. A task is cut into a range for each lane,
// and the lanes take their steps together. A shared array is a few squares, each of 64 lanes by 64 steps. Transposing
// them brings either a lane's values or a step's side by side.
#pragma once

#include "fusion/kernels/cpu/lanes.hpp"
#include "fusion/skeletons/scan/device/chain.hpp"
#include "fusion/skeletons/scan/device/transpose.hpp"

namespace fuselage::parts {

template <class T>
struct shared_array {
  T* at;

  FL_INLINE T& operator[](int place) const { return at[place]; }
};

// A tile that has one row of a square in each shared array.
template <class Tile>
struct shared_tile : Tile {
  using Tile::blank;
  using Tile::load;
  using Tile::store;

  int place;

  template <class T>
  FL_INLINE const T* load(shared_array<T> from) const {
    return from.at + place;
  }

  template <class T>
  FL_INLINE results<T> blank(shared_array<T>) const {
    return {};
  }

  template <class T>
  FL_INLINE void store(shared_array<T> to, const results<T>& made) const {
    __builtin_memcpy(to.at + place, made.at, sizeof made.at);
  }
};

// An item of each lane that is long enough.
struct step_tile : tile<false, false> {
  template <class Body>
  FL_INLINE void each(const Body& body) const {
    for (int lane = 0; lane < left; ++lane) body(lane, first + lane * lane_items);
  }
};

// `now`, `before` and `total` are the whole task's.
template <class T, class Op, bool Restarts, bool Inexact>
struct lane_scan : scan<T, Op, Restarts, Inexact> {
  struct states {
    lanes<T> value;
    int any[tile_items];
    int closed[Restarts ? tile_items : 1];
  };

  states own{};
  states starts{};

  FL_INLINE T value(int lane) const { return own.value.get(lane); }
  FL_INLINE bool any(int lane) const { return own.any[lane] != 0; }

  FL_INLINE void add(int lane, const T& item) {
    const T earlier = value(lane);
    own.value.set(lane, any(lane) ? this->op(earlier, item) : item);
    own.any[lane] = 1;
  }

  FL_INLINE void restart(int lane) {
    own.any[lane] = 0;
    own.closed[lane] = 1;
  }

  FL_INLINE void rewind() { own = starts; }

  // Joins the lanes in order, and notes where each starts if `earlier` comes before them all.
  FL_INLINE aggregate<T> join_lanes(const aggregate<T>& earlier, int count) {
    aggregate<T> so_far{};
    for (int lane = 0; lane < count; ++lane) {
      const aggregate<T> start = this->join(earlier, so_far);
      starts.value.set(lane, start.value);
      starts.any[lane] = start.any;
      so_far = this->join(so_far, {value(lane), any(lane), Restarts && own.closed[lane] != 0});
    }
    return so_far;
  }
};

template <class T, bool Restarts = false, bool Inexact = false, class Op>
FL_INLINE auto scan_in_lanes(const Op& op) {
  return lane_scan<T, Op, Restarts, Inexact>{{op}};
}

struct lane_chain : chain {
  using chain::chain;

  int count = work.first < size ? task_end() - work.first : 0;

  // `offset` is in bytes for each item.
  template <class T>
  FL_INLINE shared_array<T> array(int offset) const {
    return {reinterpret_cast<T*>(static_cast<char*>(work.shared_memory) + offset * lane_task_items)};
  }

  FL_INLINE shared_array<u8> flag_array(int offset) const { return array<u8>(offset); }

  template <class T>
  FL_INLINE void transpose(shared_array<T> array) const {
    for (int step = 0; step < lane_items && step < count; step += tile_items)
      transpose_square(&array[step * tile_items]);
  }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    grid::each_tile([&]<class Tile>(Tile plain) {
      body(shared_tile<Tile>{plain, place_of(plain.first - work.first)});
    });
  }

  // Needs its arrays transposed.
  template <class Body>
  FL_INLINE void each_run(const Body& body) const {
    for (int step = 0; step < lane_items && step < count; ++step)
      body(shared_tile<step_tile>{{{work.first + step, lanes_at(step)}}, step * tile_items});
  }

  template <class Scan>
  FL_INLINE void tally(Scan& ranks, shared_array<u8> flags) const {
    for (int item = 0; item < count; item += tile_items) {
      if (const int set = __builtin_popcountll(bits_at(flags, item))) ranks.add(item / lane_items, set);
    }
  }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    ((scans.now = scans.join_lanes({}, lanes_at(0))), ...);
    chain::carry(scans...);
    (scans.join_lanes(scans.before, lanes_at(0)), ...);
  }

  // Calls `body(place, rank)` on the items whose flags are set.
  template <class Scan, class Body, class... T>
  FL_INLINE void store_compacted(const Scan& ranks, shared_array<u8> flags, const Body& body,
                                 shared_array<T>...) const {
    each_with<true>(flags, ranks.before.any ? ranks.before.value : 0, body);
  }

  // Calls `kept` in that way, and `dropped` on the other items.
  template <class Scan, class Kept, class Dropped>
  FL_INLINE void store_partitioned(const Scan& ranks, shared_array<u8> flags, const Kept& kept,
                                   const Dropped& dropped) const {
    const i64 kept_earlier = ranks.before.any ? ranks.before.value : 0;
    each_with<true>(flags, kept_earlier, kept);
    each_with<false>(flags, work.first - kept_earlier, dropped);
  }

 private:
  template <bool Flag, class Body>
  FL_INLINE void each_with(shared_array<u8> flags, i64 rank, const Body& body) const {
    for (int item = 0; item < count; item += tile_items) {
      for (u64 set = bits_at<Flag>(flags, item); set != 0; set &= set - 1)
        body(place_of(item) + __builtin_ctzll(set), rank++);
    }
  }

  static FL_INLINE int place_of(u32 item) { return (item % lane_items + item / lane_items) * tile_items; }

  // Which flags equal `Flag`, in the tile that starts at `item`. The product gathers the low bits of eight bytes in its
  // top one.
  template <bool Flag = true>
  FL_INLINE u64 bits_at(shared_array<u8> flags, int item) const {
    u64 words[tile_items / 8];
    __builtin_memcpy(words, &flags[place_of(item)], sizeof words);
    u64 bits = 0;
    for (int k = 0; k < tile_items / 8; ++k)
      bits |= (words[k] & 0x0101010101010101) * 0x0102040810204080 >> 56 << 8 * k;
    if (!Flag) bits = ~bits;
    return count - item < tile_items ? bits & ~(~0ULL << (count - item)) : bits;
  }

  FL_INLINE int lanes_at(int step) const {
    const int lanes = (count - step + lane_items - 1) / lane_items;
    return lanes < tile_items ? lanes : tile_items;
  }
};

}  // namespace fuselage::parts
