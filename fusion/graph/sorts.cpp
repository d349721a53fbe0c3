// Sorts and merges: what each moves, and by which method.
#include <algorithm>
#include <limits>

#include "fusion/graph/leaves.hpp"
#include "fusion/graph/lengths.hpp"
#include "fusion/graph/natural_order.hpp"
#include "fusion/graph/routines.hpp"
#include "fusion/graph/types.hpp"
#include "fusion/kernels/common/launch.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

using method = routine_form::method;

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

const layout* counter_for(std::int64_t length) {
  return length <= std::numeric_limits<std::uint32_t>::max() ? layout_of<std::uint32_t>() : layout_of<std::int64_t>();
}

/// What a routine moves for each item: its group's number if it has one, its key if that is carried, and then the item
/// or, if that is too large, its position.
class cargo {
 public:
  cargo(node_ptr items, const ordering& order, node_ptr groups)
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
    key_table_ = order.key ? map_of("key", order.key_element, [&] { return own_key(operand_leaves(items_)); }) : items_;
    if (key_table_->what != kind::input) key_table_ = stored(key_table_);
  }

  const layout* element() const { return element_; }

  node_ptr loaded() const {
    if (is_bare_item()) return items_;
    return map_of("load", element_, [&] {
      const leaves item = operand_leaves(items_);
      leaves all;
      if (groups_) all.push_back(trace_cast(group_->fields[0].of, trace_operand(groups_)));
      if (carries_key_) all = join_leaves(all, own_key(item));
      if (!by_position_) return join_leaves(all, item);
      return join_leaves(all, {trace_cast(element_->fields.back().of, trace_op(op::index, type::i64))});
    });
  }

  node_ptr unloaded(const node_ptr& moved) const {
    if (is_bare_item()) return moved;
    if (!by_position_)
      return part_of("unload", moved, element_->fields.size() - items_->element->fields.size(), items_->element);
    const auto position = [&] { return leaves{trace_cast(type::i64, operand_leaves(moved).back())}; };
    return pick("fetch", items_, stored(map_of("position", layout_of<std::int64_t>(), position)));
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

  /// Its digits are 0 if only comparisons will do.
  routine_form radix_form() const {
    const std::uint32_t digits = digits_of(*order_.key_element) + (groups_ ? group_->size : 0);
    if (order_.before || key_table_ || digits > max_digits) return {};
    const auto& fields = element_->fields;
    const bool is_whole = is_bare_item() && !order_.key && digits <= 8 &&
                          std::none_of(fields.begin(), fields.end(), [](const field& f) { return is_float(f.of); });
    return {.by = method::radix_sort, .digits = static_cast<std::uint8_t>(digits), .is_whole = is_whole};
  }

  function_ptr digits() const {
    return function_of([&] {
      const leaves moved = parameter_leaves(*element_);
      if (!groups_) return radix_words(*order_.key_element, key_of(moved), order_.descends, 0);
      return radix_words(*join_layouts({group_, order_.key_element}), join_leaves({moved[0]}, key_of(moved)),
                         order_.descends, 1);
    });
  }

 private:
  bool is_bare_item() const { return !groups_ && !carries_key_ && !by_position_; }
  leaves own_key(const leaves& item) const { return order_.key ? replay(*order_.key, item) : item; }

  leaves key_of(const leaves& moved) const {
    const std::size_t first = groups_ ? 1 : 0;
    if (key_table_) return loaded_leaves(key_table_, trace_cast(type::i64, moved.back()));
    if (carries_key_) return some_leaves(moved, first, order_.key_element->fields.size());
    return own_key(some_leaves(moved, first, moved.size() - first));
  }

  node_ptr items_;
  const ordering& order_;
  node_ptr groups_;
  const layout* group_ = nullptr;
  const layout* element_ = nullptr;
  bool carries_key_ = false;
  bool by_position_ = false;
  node_ptr key_table_;
};

/// A set operation gives fewer items than it reads.
node_ptr with_count_kept(const node_ptr& routine, std::int64_t bound) {
  const auto count = new_node(kind::kept, "count", layout_of<std::int64_t>(), {{routine, use::item}});
  count->source_slot = 0;
  count->shape = rank::scalar;
  count->single = count->stored = true;
  const auto made = new_node(kind::label, "kept", routine->element, {{routine, use::item}});
  set_extent(*made, {bound, count});
  return made;
}

}  // namespace

std::shared_ptr<node> new_routine(const char* name, routine_form form, const layout* element, node_ptr source,
                                  const function_ptr& body, node_ptr figure) {
  auto made = new_node(kind::routine, name, element, std::move(body->operands));
  made->routine = form;
  made->body = body;
  made->source_slot = made->operands.size();
  made->add(std::move(source), use::table);
  if (figure) made->add(std::move(figure), use::item);
  made->routed = true;
  return made;
}

val<bool> key_before(const ordering& order, const leaves& a, const leaves& b) {
  return val<bool>(from_id{order.before ? replay(*order.before, a, b)[0]
                                        : trace_naturally_before(*order.key_element, a, b, order.descends)});
}

node_ptr sort_within(node_ptr items, const ordering& order, node_ptr groups, std::int64_t width) {
  const extent size = extent_of(*items);
  const cargo moved(std::move(items), order, std::move(groups));
  routine_form form = moved.radix_form();
  const bool by_rows = width != 0 && width <= merged_per_thread(moved.element()->size) * parts::routine_threads;
  if (by_rows || form.digits == 0) form = {.by = by_rows ? method::sort_rows : method::merge_sort};
  const auto made =
      new_routine("sort", form, moved.element(), moved.loaded(), form.digits != 0 ? moved.digits() : moved.comparison(),
                  by_rows ? node_as<std::int64_t>(width) : nullptr);
  made->figure_bound = by_rows ? width : 0;
  set_extent(*made, size);
  return moved.unloaded(made);
}

}  // namespace fusion

node_ptr make_sort(node_ptr items, const ordering& order) {
  if (!items->in_row) return fusion::sort_within(packed(std::move(items)), order, nullptr, 0);
  const layout* element = items->element;
  const auto made = fusion::new_node(fusion::kind::label, "sort", element, {{std::move(items), fusion::use::item}});
  made->order = std::make_shared<ordering>(order);
  fusion::settle_length(*made);
  return made;
}

node_ptr make_merge(combination how, node_ptr both, const node_ptr& first, const ordering& order) {
  using fusion::method;
  const extent size = fusion::extent_of(*both);
  const fusion::cargo moved(std::move(both), order, nullptr);
  // It is written as concat writes it, so that the compiler sees them to be one number.
  const node_ptr seam = fusion::map_of("seam", layout_of<std::int64_t>(),
                                       [&] { return fusion::leaves{trace_table_size(trace_table(first))}; });
  const auto number = static_cast<std::uint8_t>(how);
  const auto made = fusion::new_routine(name_of(how),
                                        how == combination::merge ? fusion::routine_form{method::merge}
                                                                  : fusion::routine_form{method::combine_sets, number},
                                        moved.element(), moved.loaded(), moved.comparison(), seam);
  fusion::set_extent(*made, size);
  if (how == combination::merge) return moved.unloaded(made);
  const bool only_of_first = how == combination::in_both || how == combination::in_first_only;
  return moved.unloaded(fusion::with_count_kept(made, only_of_first ? first->length : size.bound));
}

}  // namespace fuselage::detail
