// One pass of a radix sort, after Adinets and Merrill, "Onesweep" (2022): each tile orders its items by a digit, and
// looks back to learn where those with each value go.
//
// An item is ranked by one atomic. That is stable only if the lanes that meet at a counter are served in order, which
// CUDA does not promise. So each tile checks its order, and orders itself again by ballots if that fails.
#pragma once

#include "fusion/skeletons/radix/device/digit_chain.cuh"
#include "fusion/skeletons/radix/device/radix_tile.cuh"

namespace fuselage::parts {

// A thread's items: `runs` of them, which is one to four quarters of `Items`.
template <class T, int Items>
struct radix_items {
  int runs;
  int first = int(threadIdx.x / 32) * 32 * runs + lane();  // in the tile
  items<T, Items> held;

  // `body` is given an item and its place in the tile.
  template <class Body>
  FL_INLINE void each(const Body& body) {
    each(
        [&](T& item, int at) {
          body(item, at);
          return 0U;
        },
        [](const T&, int, u32) {});
  }

  // `then` is also given what `body` gave, some items later, so that it need not wait.
  template <class Body, class Then>
  FL_INLINE void each(const Body& body, const Then& then) {
#pragma unroll
    for (int start = 0; start < Items; start += quarter) {
      if (start >= runs) break;
      each_in_quarter(start, first + 32 * start, body, then);
    }
  }

  // The same with a quarter of the code to compile. Each quarter moves to the front in turn, so the items are lost.
  template <class Body, class Then>
  FL_INLINE void use_up(const Body& body, const Then& then) {
#pragma unroll 1
    for (int start = 0; start < runs; start += quarter) {
      each_in_quarter(0, first + 32 * start, body, then);
#pragma unroll
      for (int k = quarter; k < Items; ++k) held[k - quarter] = held[k];
    }
  }

 private:
  static constexpr int quarter = Items / 4;

  template <class Body, class Then>
  FL_INLINE void each_in_quarter(int front, int place, const Body& body, const Then& then) {
    constexpr int batch = quarter < 10 ? quarter : quarter / 2;
    static_assert(quarter % batch == 0);
#pragma unroll
    for (int start = 0; start < quarter; start += batch) {
      items<u32, batch> given;
#pragma unroll
      for (int k = 0; k < batch; ++k) given[k] = body(held[front + start + k], place + 32 * (start + k));
#pragma unroll
      for (int k = 0; k < batch; ++k) then(held[front + start + k], place + 32 * (start + k), given[k]);
    }
  }
};

// `Whole` says that items with equal keys are equal, so that the keys alone show whether a tile is in order.
// Otherwise each item's place of origin goes along with it.
template <int Items, bool Whole, int PrefetchBytes, class Buffers, class Key>
struct radix_pass {
  using T = typename Buffers::item;

  const Buffers& buffers;
  const Key& key_of;
  radix_counters& counters;
  int runs;
  int pass;
  int passes;
  int place;  // of the digit
  int tile_items = runs * pass_threads;
  cell<T>* ordered = shared_cells<T>();
  u16* origins = reinterpret_cast<u16*>(ordered + tile_items);

  FL_INLINE void run(radix_header& header, const digit_chain& chain) const {
    __shared__ i64 shifts[radix];  // from a place in the tile to one in the output
    __shared__ u32 drawn;
    __shared__ int common;
    while (true) {
      if (threadIdx.x == 0) drawn = atomicAdd(&header.tickets[pass], 1U), common = -1;
      counters.clear();
      __syncthreads();
      const u32 tile = drawn;
      const i64 first = i64(tile) * tile_items;
      if (first >= buffers.size) return;
      const int count = int(min(buffers.size - first, i64(tile_items)));

      radix_items<T, Items> own{runs};
      load(own, first, count);
      tally(own, count);
      __syncthreads();
      const u32 total = counters.total();
      chain.publish(tile, total);
      if (total * 6 > count) atomicMax(&common, int(total * radix + threadIdx.x));
      const u32 start = counters.to_ranks(total);
      common < 0 && count == tile_items ? rank(own) : rank_apart(own, count, common < 0 ? radix : common % radix);
      shifts[threadIdx.x] = i64(chain.look_back(tile, total)) - start;
      __syncthreads();

      if (__syncthreads_or(!is_in_order(count))) order_again(first, count);
      buffers.to(pass, passes, [&](const auto& write) {
#pragma unroll 8
        for (int at = threadIdx.x; at < count; at += pass_threads) {
          const T item = ordered[at].item;
          write(shifts[digit_of(item)] + at, item);
        }
      });
    }
  }

 private:
  FL_INLINE u32 digit_of(const T& item) const { return key_of(item).digit(place); }

  FL_INLINE void load(radix_items<T, Items>& own, i64 first, int count) const {
    bool is_in_shared = true;
    buffers.from(pass, passes, [&]<class Reader>(const Reader& from) {
      const i64 own_first = first + own.first;
      if (Reader::light && count == tile_items) {
        if constexpr (Reader::light) own.each([&](T& item, int at) { item = from.read(own_first + (at - own.first)); });
        is_in_shared = false;
      } else {
        fill_cells(ordered, count, from, [&](int at) { return first + at; });
      }
      const i64 ahead = first + PrefetchBytes / i64(sizeof(T));
      if (ahead < buffers.size) from.arrays(prefetcher{ahead, min(ahead + tile_items, buffers.size)});
    });
    if (is_in_shared) own.each([&](T& item, int at) { item = ordered[min(at, count - 1)].item; });
  }

  FL_INLINE void tally(radix_items<T, Items>& own, int count) const {
    if (count == tile_items) return own.each([&](const T& item, int) { atomicAdd(&counters.own(digit_of(item)), 1U); });
#pragma unroll 4
    for (int at = own.first; at < min(own.first + 32 * runs, count); at += 32)
      atomicAdd(&counters.own(digit_of(ordered[at].item)), 1U);
  }

  FL_INLINE auto put() const {
    return [this](const T& item, int origin, u32 rank) {
      ordered[rank] = {item};
      if constexpr (!Whole) origins[rank] = origin;
    };
  }

  FL_INLINE void rank(radix_items<T, Items>& own) const {
    const auto rank_of = [&](const T& item, int) {
      __syncwarp();
      return atomicAdd(&counters.own(digit_of(item)), 1U);
    };
    own.each(rank_of, put());
  }

  // Atomics on one counter take turns, so a value that is common in the tile is ranked by a ballot.
  // Past the end of a short tile, copies of its last item stay where they are.
  FL_INLINE void rank_apart(radix_items<T, Items>& own, int count, u32 common) const {
    u32 next = common < radix ? counters.own(common) : 0;
    const auto rank_of = [&](const T& item, int at) {
      const u32 digit = digit_of(item);
      const u32 alike = __ballot_sync(all_lanes, digit == common);
      const u32 counted = atomicAdd(&counters.own(digit == common || at >= count ? counters.unread() : digit), 1U);
      const u32 rank = digit == common ? next + __popc(alike & ((1U << lane()) - 1)) : counted;
      next += __popc(alike);
      return at < count ? rank : at;
    };
    own.use_up(rank_of, put());
  }

  // Each thread checks one range, of a length that keeps the threads on different banks.
  FL_INLINE bool is_in_order(int count) const {
    const int length = runs + (!Whole ? 2 : sizeof(T) < 4 ? 4 / sizeof(T) : 1);
    const int first = threadIdx.x * length;
    const int last = min(first + length, count - 1);
    if (first >= last) return true;
    if constexpr (Whole) {
      const auto digits_at = [&](int at) { return key_of(ordered[at].item).up_to(place); };
      return !any_pair<8>(first, last, digits_at, [](auto a, auto b, int) { return a > b; });
    } else {
      // Only the items of one atomic instruction can change places, and those came from within 32 of one another.
      const auto origin_at = [&](int at) { return u32(origins[at]); };
      const auto is_swapped = [&](u32 a, u32 b, int at) {
        return a - b < 32 && digit_of(ordered[at - 1].item) == digit_of(ordered[at].item);
      };
      return !any_pair<8>(first, last, origin_at, [](u32 a, u32 b, int) { return a - b < 32; }) ||
             !any_pair<1>(first, last, origin_at, is_swapped);
    }
  }

  // `holds` is given two neighbours' numbers, and the place of the second.
  template <int Unrolled, class Number, class Holds>
  static FL_INLINE bool any_pair(int first, int last, const Number& number_at, const Holds& holds) {
    bool found = false;
    auto previous = number_at(first);
#pragma unroll(Unrolled)
    for (int at = first + 1; at <= last; ++at) {
      const auto own = number_at(at);
      found |= holds(previous, own, at);
      previous = own;
    }
    return found;
  }

  FL_INLINE void order_again(i64 first, int count) const {
    const auto read = [&](int at) { return buffers.read(pass, passes, first + at); };
    order_by_ballots<1>(
        counters, count, read, [&](const T& item) { return digit_of(item); }, ordered);
  }
};

}  // namespace fuselage::parts
