#include "fusion/algorithms/sorts.hpp"

#include <algorithm>
#include <limits>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/multipass.hpp"
#include "fusion/scalar/natural_order.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// A tile of larger items would not fit a block.
constexpr std::uint32_t max_moved_bytes = 32;
constexpr std::uint32_t max_digits = 24;

/// Whether a key costs less to compute at every use than to move.
bool is_cheap(const function& key) {
  const auto computations = std::count_if(key.statements.begin(), key.statements.end(),
                                          [](const statement& s) { return is_computation(s.code); });
  return computations <= 8 && key.operands.empty() &&
         std::none_of(key.statements.begin(), key.statements.end(), [](const statement& s) { return expands(s.code); });
}

/// What a sort or merge moves for each item: its group's number if it has one, its key if that is carried, and then the
/// item or, if that is too large, its position.
class payload {
 public:
  payload(value items, const ordering& order, value groups)
      : items_(std::move(items)), order_(order), groups_(std::move(groups)) {
    const layout* position = counter_for(items_->length);
    group_ = groups_ ? position : nullptr;
    const auto fits = [&](const layout* key, const layout* rest) {
      element_ = group_ == nullptr && key == nullptr ? rest : join_layouts({group_, key, rest});
      carries_key_ = key != nullptr;
      return element_->size <= max_moved_bytes;
    };
    by_position_ = !fits(order.key && !is_cheap(*order.key) ? order.key_element : nullptr, items_->element);
    if (!by_position_ || fits(order.key_element, position)) return;
    fits(nullptr, position);
    key_table_ = order.key ? map_of("key", order.key_element, [&] { return own_key(item_leaves(items_)); }) : items_;
    if (!key_table_->is<primitives::input>()) key_table_ = stored(key_table_);
  }

  const layout* element() const { return element_; }

  value loaded() const {
    if (is_bare_item()) return items_;
    return map_of("load", element_, [&] {
      const leaves item = item_leaves(items_);
      leaves all;
      if (groups_) all.push_back(trace_cast(group_->fields[0].of, item_leaves(groups_)[0]));
      if (carries_key_) all = join_leaves(all, own_key(item));
      if (!by_position_) return join_leaves(all, item);
      return join_leaves(all, {trace_cast(element_->fields.back().of, trace_op(op::index, type::i64))});
    });
  }

  value unloaded(const value& moved) const {
    if (is_bare_item()) return moved;
    if (!by_position_)
      return part_of("unload", moved, element_->fields.size() - items_->element->fields.size(), items_->element);
    const auto position = [&] { return leaves{trace_cast(type::i64, item_leaves(moved).back())}; };
    return gather("fetch", items_, stored(map_of("position", layout_of<std::int64_t>(), position)));
  }

  function_ptr comparison() const {
    return function_of([&] {
      const leaves a = parameter_leaves(*element_);
      const leaves b = parameter_leaves(*element_);
      const auto by_keys = [&] {
        const leaves first = key_of(a);
        return key_before(order_, first, key_of(b));
      };
      const auto groups = [&](op code) { return val<bool>(from_id{trace_op(code, type::boolean, a[0], b[0])}); };
      return leaves{leaf_access::read(groups_ ? branch(groups(op::equal), by_keys, [&] { return groups(op::less); })
                                              : by_keys())};
    });
  }

  /// Nothing, if only comparisons will do.
  std::optional<primitives::radix_sort> by_radix() const {
    const std::uint32_t count = digits_of(*order_.key_element) + (groups_ ? group_->size : 0);
    if (order_.before || key_table_ || count > max_digits) return {};
    const auto& fields = element_->fields;
    const bool is_whole = is_bare_item() && !order_.key && count <= 8 &&
                          std::none_of(fields.begin(), fields.end(), [](const field& f) { return is_float(f.of); });
    return primitives::radix_sort{digits(), static_cast<std::uint8_t>(count), is_whole};
  }

 private:
  function_ptr digits() const {
    return function_of([&] {
      const leaves moved = parameter_leaves(*element_);
      if (!groups_) return radix_words(*order_.key_element, key_of(moved), order_.descends, 0);
      return radix_words(*join_layouts({group_, order_.key_element}), join_leaves({moved[0]}, key_of(moved)),
                         order_.descends, 1);
    });
  }

  bool is_bare_item() const { return !groups_ && !carries_key_ && !by_position_; }
  leaves own_key(const leaves& item) const { return order_.key ? replay(*order_.key, item) : item; }

  leaves key_of(const leaves& moved) const {
    const std::size_t first = groups_ ? 1 : 0;
    if (key_table_) return loaded_leaves(key_table_, trace_cast(type::i64, moved.back()));
    if (carries_key_) return some_leaves(moved, first, order_.key_element->fields.size());
    return own_key(some_leaves(moved, first, moved.size() - first));
  }

  value items_;
  const ordering& order_;
  value groups_;
  const layout* group_ = nullptr;
  const layout* element_ = nullptr;
  bool carries_key_ = false;
  bool by_position_ = false;
  value key_table_;
};

/// Just over a power of two, and no more than a narrow row needs.
std::uint32_t row_items_per_thread(size width, const layout& item) {
  const std::uint32_t most = merged_per_thread(item.size);
  std::uint32_t items = 5;
  while (items < most && width > items) items = 2 * items - 1;
  return items;
}

}  // namespace

val<bool> key_before(const ordering& order, const leaves& a, const leaves& b) {
  return val<bool>(from_id{order.before ? replay(*order.before, a, b)[0]
                                        : trace_naturally_before(*order.key_element, a, b, order.descends)});
}

const layout* counter_for(size length) {
  return length <= std::numeric_limits<std::uint32_t>::max() ? layout_of<std::uint32_t>() : layout_of<std::int64_t>();
}

ordering by_front(const ordering& order, const layout& whole) {
  ordering made = order;
  made.key = function_of([&] { return some_leaves(parameter_leaves(whole), 0, order.key_element->fields.size()); });
  return made;
}

std::uint32_t moved_bytes(value items, const ordering& order) {
  return payload(std::move(items), order, nullptr).element()->size;
}

value sorted(value items, const ordering& order) { return sorted_within(compacted(std::move(items)), order, nullptr); }

value sorted_within(value items, const ordering& order, value groups) {
  const extent over = items->positions();
  const payload moved(std::move(items), order, std::move(groups));
  const auto radix = moved.by_radix();
  const primitive_kind method = radix ? primitive_kind(*radix) : primitives::merge_sort{moved.comparison()};
  return moved.unloaded(new_multipass(method, "sort", moved.element(), moved.loaded(), over));
}

value sorted_rows(value items, const ordering& order, size width) {
  const extent over = items->positions();
  const payload moved(items, order, nullptr);
  if (width > widest_sorted_row(moved.element()->size)) {
    return sorted_within(std::move(items), order,
                         over_positions("row", over, [&](const auto& i) { return i / traced(width); }));
  }
  const primitives::row_sort method{moved.comparison(), width, row_items_per_thread(width, *moved.element())};
  return moved.unloaded(new_multipass(method, "sort", moved.element(), moved.loaded(), over, single_number(width)));
}

value first_of_sorted_rows(value items, const ordering& order, const extent& width, size count, const extent& over) {
  const payload moved(std::move(items), order, nullptr);
  const value shape = zipped(width.count ? width.count : single_number(width.bound), single_number(count));
  return moved.unloaded(new_multipass(primitives::row_top{moved.comparison(), width.bound, count}, "top_k",
                                      moved.element(), moved.loaded(), over, shape));
}

value selected_by_ranks(value items, const ordering& order, primitives::rank_select how, const value& queries,
                        const extent& over) {
  const payload moved(std::move(items), order, nullptr);
  how.body = moved.comparison();
  if (how.by == primitives::rank_select::method::sorting)
    how.items_per_thread = row_items_per_thread(how.longest_line, *moved.element());
  return moved.unloaded(
      new_multipass(how, "select", moved.element(), moved.loaded(), over, dynamic_count(queries), queries));
}

value sorted_if_short(value items, const ordering& order, value segments, value offsets) {
  const extent over = items->positions();
  const payload moved(std::move(items), order, nullptr);
  return moved.unloaded(new_multipass(primitives::segment_sort{moved.comparison()}, "sort", moved.element(),
                                      moved.loaded(), over, std::move(segments), std::move(offsets)));
}

value merged(combination how, value both, const value& first, const ordering& order) {
  const extent over = both->positions();
  const payload moved(std::move(both), order, nullptr);
  // It is written as concat writes it, so that the compiler sees them to be one number.
  const value split_point = map_of("split_point", [&] { return length_of_table(table_of(first)); });
  const value made = new_multipass(primitives::merge{moved.comparison(), how}, detail::name_of(how), moved.element(),
                                   moved.loaded(), over, split_point);
  if (how == combination::merge) return moved.unloaded(made);
  const bool only_of_first = how == combination::in_both || how == combination::in_first_only;
  return moved.unloaded(with_merged_count(made, only_of_first ? first->length : over.bound));
}

}  // namespace fuselage::detail::fusion
