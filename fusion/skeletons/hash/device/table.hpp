// An open-addressing hash table that any number of threads fill at once, and the sample that chooses its size.
//
// A thread claims a slot word by word, each with a compare-and-swap from zero, and moves on at the first word that
// differs from its own. So keys of any width need no lock. A key with a word of zero cannot be stored: it makes the
// kernel give the table up, as too many probes do.
#pragma once

#include "fusion/kernels/common/atomic.hpp"
#include "fusion/skeletons/hash/device/workspace.hpp"
#include "fusion/skeletons/multipass/device/launch.hpp"

namespace fuselage::parts {

// Words are stored under this mask, so that zero is a key like any other.
constexpr u64 word_mask = 0xa54ff53a5f1d36f1;

template <int Words>
struct table_key {
  u64 words[Words];

  FL_INLINE u32 hash() const {
    u64 mixed = 0;
    for (const u64 word : words) {
      mixed ^= word;
      mixed = (mixed ^ mixed >> 32) * 0xd1342543de82ef95;
    }
    return u32((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32);
  }

  FL_INLINE bool can_be_stored() const {
    bool can = true;
    for (const u64 word : words) can &= word != 0;
    return can;
  }

  FL_INLINE bool equals(const table_key& other) const {
    u64 differences = 0;
    for (int k = 0; k < Words; ++k) differences |= words[k] ^ other.words[k];
    return differences == 0;
  }
};

template <class... Word>
FL_INLINE table_key<sizeof...(Word)> masked_key(Word... words) {
  return {{(words ^ word_mask)...}};
}

template <class Key, class Total>
struct table_slot {
  Key key;
  Total total;
};

// An item of the source.
template <class Key, class Total>
struct keyed_item {
  Key key;
  Total total;
  bool exists;
};

// What the generator says of the items. `merge` is the atomic form of `join`, whose operands are whole groups.
template <class Key, class Total, class Split, class GroupOf, class TotalOf, class Join, class Merge>
struct grouping {
  using key = Key;
  using total = Total;
  using slot = table_slot<Key, Total>;

  Total empty;
  const Split& split;
  const GroupOf& group_of;
  const TotalOf& total_of;
  const Join& join_groups;
  const Merge& merge;

  FL_INLINE Total join(const Total& a, const Total& b) const {
    return total_of(join_groups(group_of(Key{}, a), group_of(Key{}, b)));
  }
};

template <int Words, class Total, class... Part>
FL_INLINE auto grouping_of(Total empty, const Part&... parts) {
  return grouping<table_key<Words>, Total, Part...>{empty, parts...};
}

FL_INLINE u32 home_of(u32 hash, u32 slots) { return u32(u64(hash) * slots >> 32); }

// A table in some memory. With `apart`, all its keys come first, and then all its totals.
template <class Key, class Total>
struct slot_array {
  using slot = table_slot<Key, Total>;

  FL_INLINE slot_array(void* memory, u32 length, bool apart = false)
      : slots(length),
        keys(static_cast<char*>(memory)),
        totals(keys + u64(apart ? length : 1) * sizeof(Key)),
        key_stride(apart ? sizeof(Key) : sizeof(slot)),
        total_stride(apart ? sizeof(Total) : sizeof(slot)) {}

  FL_INLINE Key& key(u32 at) const { return *reinterpret_cast<Key*>(keys + u64(at) * key_stride); }
  FL_INLINE Total& total(u32 at) const { return *reinterpret_cast<Total*>(totals + u64(at) * total_stride); }
  FL_INLINE bool is_used(u32 at) const { return key(at).words[0] != 0; }
  FL_INLINE void clear(u32 at, const Total& empty) const { key(at) = {}, total(at) = empty; }

  // The key's total, or null if the probes use up `credit` or the key cannot be stored. `seen` is the first word of
  // slot `at`. A word changes only once, so a load of it may be out of date only if it gives zero.
  FL_INLINE Total* claim(const Key& wanted, u32 at, u64 seen, int& credit) const {
    constexpr int words = sizeof(Key) / sizeof(u64);
    if (!wanted.can_be_stored()) return nullptr;
    while (true) {
      bool is_own = true;
      for (int k = 0; k < words && is_own; ++k) {
        u64& word = key(at).words[k];
        if (k > 0) seen = word;
        if (seen == 0) seen = compare_exchange(&word, u64(0), wanted.words[k]);
        is_own = seen == 0 || seen == wanted.words[k];
      }
      if (is_own) return &total(at);
      if (--credit < 0) return nullptr;
      at = at + 1 == slots ? 0 : at + 1;
      seen = key(at).words[0];
    }
  }

  FL_INLINE Total* claim(const Key& wanted, int& credit) const {
    const u32 home = home_of(wanted.hash(), slots);
    return claim(wanted, home, key(home).words[0], credit);
  }

  u32 slots;

 private:
  char* keys;
  char* totals;
  u32 key_stride;
  u32 total_stride;
};

// A thread may make this many probes for each of its items, and save up some for a long cluster. Keys that are made to
// collide therefore cost a bounded time, before the sort takes over.
struct probe_credit {
  static constexpr int per_item = 8;
  static constexpr int most = 1024;

  int left = most;

  FL_INLINE void earn(int items) { left = left + items * per_item < most ? left + items * per_item : most; }
};

template <class By>
struct hash_table {
  // On a GPU, loads of keys are faster from cache lines that no atomic writes to. So a table of up to `cached_bytes`
  // has its keys apart from its totals. In a larger one, that would cost two cache misses for each item.
  FL_INLINE hash_table(const launch& now, const By& grouping, i64 items, i64 most_slots, i64 cached_bytes = 0)
      : by(grouping),
        header(*static_cast<hash_header*>(now.workspace)),
        size(items),
        slots(now.step == 0 ? 0 : choose_slots(most_slots_for(items, most_slots))),
        samples(&header + 1, sample_slots),
        table(now.alternate, slots, i64(slots * sizeof(typename By::slot)) <= cached_bytes) {}

  // What some samples add to the header's counts.
  struct tally {
    u32 sampled = 0, distinct = 0, once = 0, twice = 0, commonest = 0;
  };

  // Positions are drawn independently, so that sorted keys meet as often as shuffled ones.
  template <class Source>
  FL_INLINE void take_sample(const Source& source, u32 number, tally& found) const {
    if (size < hash_samples) return;
    u64 mixed = (number + 1ULL) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    const auto item = by.split(source.read(i64((mixed >> 8) % u64(size))));
    int credit = 64;
    u32* own = item.exists ? samples.claim(item.key, credit) : nullptr;
    if (own == nullptr) return;
    const u32 count = atomic_add(*own, 1U) + 1;
    found.sampled += 1;
    found.distinct += count == 1;
    found.once += (count == 1) - (count == 2);
    found.twice += (count == 2) - (count == 3);
    found.commonest = count > found.commonest ? count : found.commonest;
  }

  FL_INLINE void add_tally(const tally& found) const {
    atomic_add(header.sampled, found.sampled);
    atomic_add(header.distinct, found.distinct);
    atomic_add(header.once, found.once);
    atomic_add(header.twice, found.twice);
    atomic_max(header.commonest, found.commonest);
  }

  FL_INLINE bool is_abandoned() const {
    return slots == 0 || const_cast<const volatile u32&>(header.is_abandoned) != 0;
  }
  FL_INLINE void abandon() const { const_cast<volatile u32&>(header.is_abandoned) = 1; }

  // False if that gave the table up.
  FL_INLINE bool add(const typename By::key& key, const typename By::total& total, probe_credit& credit) const {
    credit.earn(1);
    auto* own = table.claim(key, credit.left);
    own != nullptr ? by.merge(*own, total) : abandon();
    return own != nullptr;
  }

  FL_INLINE auto group_at(u32 at) const {
    auto key = table.key(at);
    for (u64& word : key.words) word ^= word_mask;
    return by.group_of(key, table.total(at));
  }

  const By& by;
  hash_header& header;
  i64 size;
  u32 slots;  // 0 if a sort is faster
  slot_array<typename By::key, u32> samples;
  slot_array<typename By::key, typename By::total> table;

 private:
  // Where keys are about equally common, Chao's estimator gives their number from those seen once and twice (1984).
  // Where they are not, it is far too low. The bound then is Good and Turing's share of the items whose keys were not
  // seen (1953), as if each had a key of its own.
  FL_INLINE u32 choose_slots(i64 most) const {
    if (size < hash_samples) return 0;
    const float once = float(header.once);
    const float pairs = float(header.twice) + 1;
    const float items_per_sample = float(size) / hash_samples;
    const float estimate = float(header.distinct) + once * once / (2 * pairs);
    const float bound = float(header.distinct) + (once + 8) * items_per_sample;
    const bool is_even = float(header.commonest) <= 5 + 4 * float(header.sampled) / (estimate + 1);
    if (is_even && header.once > 64 &&
        (estimate > float(header.sampled) * items_per_sample / 8 || estimate > 0.6f * float(most)))
      return 0;

    // A table of this size costs next to nothing, and takes the rare keys that a sample cannot show.
    constexpr float roomy = 1 << 19;
    const bool is_known = is_even && (header.twice >= 3 || header.sampled == hash_samples);
    const float likely = is_known ? estimate * (2 + 8 / pairs) : 2 * bound;
    const float least = 2 * bound < roomy ? 2 * bound : roomy;
    const i64 wanted = i64(likely > least ? likely : least);
    return u32(wanted < most ? wanted : most);
  }
};

}  // namespace fuselage::parts
