#include "fusion/algorithms/joins.hpp"

#include <fuselage/detail/narrowing.hpp>

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/selections.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/key_words.hpp"

namespace fuselage::detail::fusion {
namespace {

using entry_number = val<std::uint32_t>;

/// Inside a functor. Buckets rise with the codes.
entry_number bucket_of(value_id hash, const position_value& buckets) {
  if (traced_type(hash) == type::u64) hash = leaf_access::read(val<std::uint64_t>(from_id{hash}) >> literal(32));
  return entry_number(from_id{
      trace_op(op::multiply_high, type::u32, trace_cast(type::u32, hash), leaf_access::read(entry_number(buckets)))});
}

/// Inside a functor: the entries that have a code.
class probe {
 public:
  /// It finds nothing unless `is_wanted`.
  probe(const lookup& table, leaves code, const val<bool>& is_wanted) : table_(table), code_(std::move(code)) {
    const position_value bucket(bucket_of(code_[0], length_of_table(table_of(table.buckets)) - literal(1)));
    const auto start_of = [&](const position_value& number) {
      return entry_number(from_id{loaded_leaves(table.buckets, leaf_access::read(number))[0]});
    };
    const entry_number start = start_of(bucket);
    end_ = select(is_wanted, start_of(bucket + literal(1)), start);
    // The last entry need not be searched, as `has` compares it. So a bucket of one takes no step.
    first_ = search(start, maximum(end_, start + literal(1U)) - literal(1U), [&](const leaves& met) {
      return val<bool>(from_id{trace_naturally_before(*code_layout(table.key), met, code_, false)});
    });
  }

  const entry_number& first() const { return first_; }

  /// Whether the code occurs more than `repeat` times.
  val<bool> has(const entry_number& repeat) const {
    const entry_number at = first_ + repeat;
    return val<bool>(from_id{leaves_if(at < end_, [&] { return leaves{trace_all_equal(code_at(at), code_)}; })[0]});
  }

  leaves row(const entry_number& repeat) const {
    const leaves entry = entry_at(first_ + repeat);
    return some_leaves(entry, code_.size(), entry.size() - code_.size());
  }

  position_value count() const {
    const auto is_own = [&](const leaves& met) { return val<bool>(from_id{trace_all_equal(met, code_)}); };
    return position_value(search(first_, end_, is_own) - first_);
  }

 private:
  leaves entry_at(const entry_number& at) const {
    return loaded_leaves(table_.entries, leaf_access::read(position_value(at)));
  }

  leaves code_at(const entry_number& at) const { return some_leaves(entry_at(at), 0, code_.size()); }

  /// `first_failing`, in 32 bits.
  template <class Holds>
  entry_number search(const entry_number& first, const entry_number& last, const Holds& holds) const {
    const auto halve = [&](const auto& low, const auto& high) {
      expect_few_steps();
      const entry_number middle = (low + high) >> literal(1);
      return select(holds(code_at(middle)), std::tuple{middle + literal(1U), high}, std::tuple{low, middle});
    };
    return std::get<0>(loop(
        std::tuple{first, last}, [](const auto& low, const auto& high) { return low < high; }, halve));
  }

  const lookup& table_;
  leaves code_;
  entry_number first_;
  entry_number end_;
};

/// A key of other types matches by its value, and so matches nothing if the table's types cannot hold it.
probe probe_for(const lookup& table, const leaves& key) {
  const leaves own = converted_leaves(key, table.key);
  val<bool> is_exact = literal(true);
  if (own != key) {
    const val<bool> is_less(from_id{trace_exactly_before(own, key, false)});
    is_exact = !is_less && !val<bool>(from_id{trace_exactly_before(key, own, false)});
  }
  return {table, code_of_key(table.key, own), is_exact};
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
      return paired(item, item_leaves(keys_), literal(0U));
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
  leaves paired(const leaves& item, const leaves& key, const entry_number& repeat) const {
    const probe found = probe_for(table_, key);
    const val<bool> matches = found.has(repeat);
    leaves row = leaves_if(matches, [&] { return found.row(repeat); });
    if (otherwise_) row = either_leaves(matches, row, item_leaves(otherwise_));
    const val<bool> belongs = otherwise_ ? matches || repeat == literal(0U) : matches;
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

value table_entries(const layout* entry, const value& keys, const value& rows) {
  const layout& key = *keys->element;
  value coded = compacted(map_of("key_code", entry, [&] {
    const leaves code = code_of_key(key, item_leaves(keys));
    return join_leaves(code, item_leaves(rows));
  }));
  if (coded->is_counted() && coded->length >= max_table_rows)
    coded = front_of("rows", coded, {coded->length, checked_count(coded->count(), max_table_rows)});
  return stored(sorted(coded, by_front({code_layout(key), nullptr, nullptr, false}, *entry)));
}

value table_buckets(const value& entries) {
  const extent starts = derived(entries->positions(), buckets_for(entries->length) + 1, [](const auto& rows) {
    return maximum(literal(2) * rows, literal(8) * minimum(rows, literal(4096))) + literal(2);
  });
  const value next_buckets = map_of("bucket", [&] {
    const value_id hash = item_leaves(entries)[0];
    const position_value all = starts.count ? item_of(starts.count) : traced(starts.bound);
    return position_value(bucket_of(hash, all - literal(1))) + literal(1);
  });
  return stored(converted(offsets_passed(next_buckets, starts), layout_of<std::uint32_t>()));
}

value table_repeats(const lookup& table) {
  const value so_far = map_of("repeats", [&] {
    const leaves code = some_leaves(item_leaves(table.entries), 0, code_layout(table.key)->fields.size());
    const position_value first(probe(table, code, literal(true)).first());
    return current_position() - first + literal(1);
  });
  return new_reduction("most_repeats", so_far, single_number(0), integer_operator(op::maximum));
}

value joined_with(const lookup& table, const char* name, const stages::join& wanted, const layout* element,
                  const value& items, const value& keys, const value& otherwise) {
  if (wanted.kind == join_kind::semi || wanted.kind == join_kind::anti) {
    return filtered(name, items, map_of("probe", [&] {
                      const val<bool> matches = probe_for(table, item_leaves(keys)).has(literal(0U));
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
