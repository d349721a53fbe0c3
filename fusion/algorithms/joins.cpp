#include "fusion/algorithms/joins.hpp"

#include <fuselage/detail/narrowing.hpp>
#include <optional>

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/selections.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/key_words.hpp"

namespace fuselage::detail::fusion {
namespace {

using entry_number = val<std::uint32_t>;

/// A bucket with no entry. Any other holds twice the number of its first entry, plus 1 if it has more.
constexpr auto empty_bucket = literal(~std::uint32_t{0});

/// Inside a functor. Buckets rise with the codes.
entry_number bucket_of(value_id hash, const position_value& buckets) {
  if (traced_type(hash) == type::u64) hash = leaf_access::read(val<std::uint64_t>(from_id{hash}) >> literal(32));
  return entry_number(from_id{
      trace_op(op::multiply_high, type::u32, trace_cast(type::u32, hash), leaf_access::read(entry_number(buckets)))});
}

/// Inside a functor: the next place to try in a search that is likely to end near `first`. It looks half as far ahead
/// as it has come, until that passes the answer, and halves the range from then on.
entry_number next_try(const entry_number& first, const entry_number& low, const entry_number& high) {
  expect_few_steps();
  return low + (minimum(low - first, high - low) >> literal(1));
}

/// Inside a functor: the entries that have a code.
class probe {
 public:
  /// It finds nothing unless `is_wanted`.
  probe(const lookup& table, leaves key, leaves code, const val<bool>& is_wanted)
      : table_(table), key_(std::move(key)), code_(std::move(code)) {
    const position_value number(bucket_of(code_[0], length_of_table(table_of(table.buckets))));
    const entry_number bucket(from_id{loaded_leaves(table.buckets, leaf_access::read(number))[0]});
    search(bucket >> literal(1), is_wanted && bucket != empty_bucket, (bucket & literal(1U)) != literal(0U));
  }

  const entry_number& first() const { return first_; }

  /// Whether the code occurs at all; or more than `repeat` times.
  val<bool> has(const std::optional<entry_number>& repeat = {}) const {
    if (!repeat) return matches_;
    const entry_number at = first_ + *repeat;
    return val<bool>(from_id{
        leaves_if(matches_ && at < entry_count(), [&] { return leaves{leaf_access::read(is_own(entry_at(at)))}; })[0]});
  }

  leaves row(const std::optional<entry_number>& repeat) const {
    const leaves entry = repeat ? entry_at(first_ + *repeat) : met_.empty() ? entry_at(first_) : met_;
    leaves found = some_leaves(entry, code_.size(), entry.size() - code_.size());
    if (table_.key_in_row != none) found.insert(found.begin() + table_.key_in_row, key_.begin(), key_.end());
    return found;
  }

  position_value count() const {
    const entry_number second = first_ + entry_number(matches_);
    const auto narrow = [&](const auto& low, const auto& high) {
      const entry_number tried = next_try(second, low, high);
      return select(is_own(entry_at(tried)), std::tuple{tried + literal(1U), high}, std::tuple{low, tried});
    };
    const auto is_open = [](const auto& low, const auto& high) { return low < high; };
    return position_value(
        std::get<0>(loop(std::tuple{second, select(matches_, entry_count(), second)}, is_open, narrow)) - first_);
  }

 private:
  entry_number entry_count() const { return entry_number(length_of_table(table_of(table_.entries))); }

  leaves entry_at(const entry_number& at) const {
    return loaded_leaves(table_.entries, leaf_access::read(position_value(at)));
  }

  val<bool> is_lower(const leaves& entry) const {
    return val<bool>(
        from_id{trace_naturally_before(*code_layout(table_.key), some_leaves(entry, 0, code_.size()), code_, false)});
  }

  val<bool> is_own(const leaves& entry) const {
    return val<bool>(from_id{trace_all_equal(some_leaves(entry, 0, code_.size()), code_)});
  }

  /// Finds the first entry whose code is no lower. A small one is loaded whole along with its code: once all of a
  /// warp's searches had ended, it would have left the L1 cache.
  void search(const entry_number& start, const val<bool>& has_entry, const val<bool>& has_more) {
    constexpr std::uint32_t most_carried_bytes = 32;
    const layout& entry = *table_.entries->element;
    const std::size_t carried = entry.size <= most_carried_bytes ? entry.fields.size() : 0;
    const leaves front = leaves_if(has_entry, [&] { return entry_at(start); });
    const val<bool> goes_on = has_entry && has_more && is_lower(front);
    const entry_number low = start + entry_number(goes_on);
    leaves state = join_leaves({leaf_access::read(low), leaf_access::read(select(goes_on, entry_count(), low)),
                                leaf_access::read(has_entry && is_own(front))},
                               some_leaves(front, 0, carried));

    const auto bound = [](const leaves& now, std::size_t side) { return entry_number(from_id{now[side]}); };
    const auto narrow = [&](const leaves& now) {
      const entry_number tried = next_try(start, bound(now, 0), bound(now, 1));
      const leaves met = entry_at(tried);
      leaves beyond = now;
      beyond[0] = leaf_access::read(tried + literal(1U));
      return either_leaves(is_lower(met), beyond,
                           join_leaves({now[0], leaf_access::read(tried), leaf_access::read(is_own(met))},
                                       some_leaves(met, 0, carried)));
    };
    state = looped_leaves(
        state, [&](const leaves& now) { return bound(now, 0) < bound(now, 1); }, narrow);
    first_ = bound(state, 0);
    matches_ = val<bool>(from_id{state[2]});
    met_ = some_leaves(state, 3, carried);
  }

  const lookup& table_;
  leaves key_;
  leaves code_;
  entry_number first_;
  val<bool> matches_;
  leaves met_;  ///< The first entry, unless it is large.
};

/// A key of other types matches by its value, and so matches nothing if the table's types cannot hold it.
probe probe_for(const lookup& table, const leaves& key) {
  const leaves own = converted_leaves(key, table.key);
  val<bool> is_exact = literal(true);
  if (own != key) {
    const val<bool> is_less(from_id{trace_exactly_before(own, key, false)});
    is_exact = !is_less && !val<bool>(from_id{trace_exactly_before(key, own, false)});
  }
  return {table, own, code_of_key(table.key, own), is_exact};
}

/// An inner or a left join. Each position of its result takes an item, and one of the repeats of that item's key.
class pairing {
 public:
  pairing(const lookup& table, const char* name, const layout* element, const value& items, const value& keys,
          value otherwise)
      : table_(table),
        name_(name),
        element_(element),
        flagged_(join_layouts({element, layout_of<bool>()})),
        items_(items),
        keys_(keys),
        otherwise_(std::move(otherwise)) {}

  /// For a table whose keys do not repeat: a map and a filter.
  value one_to_one() const {
    const value pairs = map_of(name_, flagged_, [&] {
      const leaves item = item_leaves(items_);
      return paired(item, item_leaves(keys_), std::nullopt);
    });
    return otherwise_ ? part_of(name_, pairs, 0, element_) : matches_in(pairs, false);
  }

  /// Each item takes as many positions as any key has rows.
  value padded(size repeats) const {
    const extent over = derived(items_->positions(), smaller(items_->length, unbounded) * repeats,
                                [&](const auto& count) { return count * traced(repeats); });
    return matches_in(over_positions(name_, flagged_, over,
                                     [&](const position_value& i) {
                                       const position_value each = traced(repeats);
                                       return paired_at(i / each, entry_number(i % each));
                                     }),
                      false);
  }

  /// Each item takes as many positions as it has matches, which a scan adds up. If the single value `is_unique` is
  /// true, that is skipped, and each takes one. It is null if keys are known to repeat.
  value expanded(const value& is_unique) const {
    const extent counted = is_unique ? positions_if(map_of("not", [&] { return !item_of<bool>(is_unique); }), items_)
                                     : items_->positions();
    const running_counts counts = added_up(over_positions("matches", counted, [&](const position_value& i) {
      const auto count = [&] {
        const position_value matches = probe_for(table_, loaded_leaves(all_keys_, leaf_access::read(i))).count();
        return otherwise_ ? maximum(matches, literal(1)) : matches;
      };
      return branch(exists(i), count, [] { return literal(0); });
    }));
    const auto either_length = [&] {
      const position_value own = length_of_table(table_of(all_items_));
      return select(item_of<bool>(is_unique), own, item_of(counts.total));
    };
    const extent over{unbounded, is_unique ? map_of("length", either_length) : counts.total};
    const value numbers = offsets_passed(counts.ends, {unbounded, counts.total});

    const value pairs = over_positions(name_, flagged_, over, [&](const position_value& i) {
      const auto search = [&] {
        const position_value number = number_at(numbers, i);
        const position_value start = branch(
            number > literal(0), [&] { return number_at(counts.ends, number - literal(1)); },
            [] { return literal(0); });
        return std::tuple{number, entry_number(i - start)};
      };
      const auto own = [&] { return std::tuple{i, entry_number(literal(0U))}; };
      const auto [number, repeat] = is_unique ? branch(item_of<bool>(is_unique), own, search) : search();
      return paired_at(number, repeat);
    });
    return is_unique ? matches_in(pairs, true) : part_of(name_, pairs, 0, element_);
  }

 private:
  val<bool> exists(const position_value& number) const {
    if (!items_->is_masked()) return literal(true);
    return val<bool>(from_id{loaded_leaves(items_->mask(), leaf_access::read(number))[0]});
  }

  /// The item, the row, and whether they belong to the result.
  leaves paired(const leaves& item, const leaves& key, const std::optional<entry_number>& repeat) const {
    const probe found = probe_for(table_, key);
    const val<bool> matches = found.has(repeat);
    leaves row = leaves_if(matches, [&] { return found.row(repeat); });
    if (otherwise_) row = either_leaves(matches, row, item_leaves(otherwise_));
    const val<bool> belongs = !otherwise_ ? matches
                              : repeat    ? matches || *repeat == literal(0U)
                                          : val<bool>(literal(true));
    return join_leaves(join_leaves(item, row), {leaf_access::read(belongs)});
  }

  leaves paired_at(const position_value& number, const entry_number& repeat) const {
    const value_id at = leaf_access::read(number);
    const auto pair = [&] {
      const leaves item = loaded_leaves(all_items_, at);
      return paired(item, loaded_leaves(all_keys_, at), repeat);
    };
    return items_->is_masked() ? leaves_if(exists(number), pair) : pair();
  }

  value matches_in(const value& pairs, bool is_dense) const {
    const auto flags =
        std::make_shared<primitive>(*part_of("matched", pairs, element_->fields.size(), layout_of<bool>()));
    flags->is_dense_mask = is_dense;
    return filtered(name_, part_of(name_, pairs, 0, element_), flags);
  }

  const lookup& table_;
  const char* name_;
  const layout* element_;
  const layout* flagged_;
  value items_;
  value keys_;  ///< They are a map of the items, and so have the same mask.
  value otherwise_;
  value all_items_ = without_mask(items_);
  value all_keys_ = without_mask(keys_);
};

}  // namespace

value table_entries(const layout* entry, const value& keys, const value& rows, std::uint32_t key_in_row) {
  const layout& key = *keys->element;
  value coded = compacted(map_of("key_code", entry, [&] {
    const leaves code = code_of_key(key, item_leaves(keys));
    leaves row = item_leaves(rows);
    if (key_in_row != none) row.erase(row.begin() + key_in_row, row.begin() + key_in_row + std::ssize(key.fields));
    return join_leaves(code, row);
  }));
  if (coded->is_counted() && coded->length >= max_table_rows)
    coded = front_of("rows", coded, {coded->length, checked_count(coded->count(), max_table_rows)});
  return stored(sorted(coded, by_front({code_layout(key), nullptr, nullptr, false}, *entry)));
}

value table_buckets(const value& entries) {
  const extent buckets = derived(entries->positions(), buckets_for(entries->length), [](const auto& rows) {
    return maximum(literal(2) * rows, literal(8) * minimum(rows, literal(4096))) + literal(1);
  });
  const value next_buckets = map_of("bucket", [&] {
    const value_id hash = item_leaves(entries)[0];
    return position_value(bucket_of(hash, buckets.count ? item_of(buckets.count) : traced(buckets.bound))) + literal(1);
  });
  const value starts = offsets_passed(next_buckets, buckets);
  return stored(map_of("buckets", [&] {
    const position_value start = item_of(starts);
    const position_value next = current_position() + literal(1);
    const auto holds = [&](const position_value& at) {
      return branch(
          at < length_of_table(table_of(entries)), [&] { return number_at(next_buckets, at) == next; },
          [] { return literal(false); });
    };
    return select(holds(start), entry_number(start * literal(2) + holds(start + literal(1))), empty_bucket);
  }));
}

value table_repeats(const lookup& table) {
  const value so_far = map_of("repeats", [&] {
    const leaves code = some_leaves(item_leaves(table.entries), 0, code_layout(table.key)->fields.size());
    const position_value first(probe(table, {}, code, literal(true)).first());
    return current_position() - first + literal(1);
  });
  return new_reduction("most_repeats", so_far, single_number(0), integer_operator(op::maximum));
}

value joined_with(const lookup& table, const char* name, const stages::join& wanted, const layout* element,
                  const value& items, const value& keys, const value& otherwise) {
  if (wanted.kind == join_kind::semi || wanted.kind == join_kind::anti) {
    return filtered(name, items, map_of("probe", [&] {
                      const val<bool> matches = probe_for(table, item_leaves(keys)).has();
                      return wanted.kind == join_kind::semi ? matches : !matches;
                    }));
  }
  const pairing pairs(table, name, element, items, keys, otherwise);
  if (wanted.most_repeats == 1) return pairs.one_to_one();
  if (wanted.most_repeats > most_padded_repeats) return pairs.expanded(nullptr);
  if (wanted.most_repeats > 0) return pairs.padded(wanted.most_repeats);
  const value repeats = table_repeats(table);
  return pairs.expanded(map_of("is_unique", [&] { return item_of(repeats) <= literal(1); }));
}

}  // namespace fuselage::detail::fusion
