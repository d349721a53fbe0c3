// per_row and per_segment. The user's pipeline was built on a stand-in for one row, and is rebuilt here over all rows.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <unordered_map>

#include "fusion/graph/lengths.hpp"
#include "fusion/graph/row_schemes.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

[[noreturn]] void refuse(const char* stage) {
  throw error(fmt::format(
      "{} cannot be used on a row or segment, which takes maps, scans, sorts and reductions. Apply it before or after.",
      stage));
}

class rebuilder {
 public:
  rebuilder(row_scheme& rows, const node& row) : rows_(rows), row_(row) {}

  node_ptr run(const node_ptr& result) {
    if (!result->in_row) throw error("the result of a row's pipeline does not depend on the row. Compute it outside.");
    for (std::vector<const node*> pending{result.get()}; !pending.empty();) {
      const node* top = pending.back();
      const std::size_t before = pending.size();
      for (const edge& operand : top->operands) {
        if (operand.to->in_row && !rebuilt_.contains(operand.to.get())) pending.push_back(operand.to.get());
      }
      if (pending.size() > before) continue;
      if (!rebuilt_.contains(top)) rebuilt_[top] = rebuild(*top);
      pending.pop_back();
    }
    return result->single ? rows_.one_for_each_row(rebuilt_[result.get()]) : rebuilt_[result.get()];
  }

 private:
  node_ptr rebuild(const node& n) {
    if (n.what == kind::row) {
      if (&n != &row_ && &n != row_.count().get()) refuse("another per_row or per_segment");
      return n.single ? rows_.lengths() : rows_.items();
    }
    if (n.width != 0) refuse("another per_row or per_segment");
    if (n.stored || n.is_masked() || n.slot_of(use::heads) != none) refuse(n.name);
    if (n.is_counted() && n.count() != row_.count()) refuse("a sequence of another length");

    edges operands;
    for (const edge& operand : n.operands) {
      if (is_table(operand.as) && operand.to->in_row) refuse(n.name);
      if (operand.as != use::count) operands.push_back({translate(n, operand), operand.as});
    }
    if (n.order) return rows_.sort(operands[0].to, *n.order);
    if (n.what == kind::reduce || n.what == kind::scan) return fold(n, std::move(operands));

    if (!n.single && n.what == kind::map && uses_position(*n.body))
      operands.push_back({rows_.columns(), use::position});
    const bool has_length = std::any_of(operands.begin(), operands.end(), [](const edge& operand) {
      return is_per_item(operand.as) && !operand.to->single;
    });
    if (!has_length) refuse(n.name);
    auto made = new_node(n.what, n.name, n.element, std::move(operands));
    made->body = n.body;
    made->effects |= n.effects;
    made->text = n.text;
    settle_length(*made);
    return made;
  }

  node_ptr translate(const node& user, const edge& operand) {
    if (!operand.to->in_row) {
      return is_per_item(operand.as) && !operand.to->single ? pick("columns", operand.to, rows_.columns()) : operand.to;
    }
    const node_ptr& made = rebuilt_[operand.to.get()];
    return operand.to->single && !user.single ? rows_.broadcast(made) : made;
  }

  node_ptr fold(const node& n, edges&& operands) {
    const bool start_varies = n.has_start && n.operands[n.source_slot + 1].to->in_row;
    if (start_varies && n.what == kind::reduce) refuse("a start value that comes from the row");
    row_fold wanted{&n, operands[n.source_slot].to, n.has_start ? operands[n.source_slot + 1].to : nullptr};
    return n.what == kind::scan ? rows_.scan(wanted) : rows_.reduce(wanted);
  }

  row_scheme& rows_;
  const node& row_;
  std::unordered_map<const node*, node_ptr> rebuilt_;
};

}  // namespace
}  // namespace fusion

node_ptr make_row(const layout* element, std::optional<std::int64_t> width) {
  const auto stand_in = [](const layout* of) {
    auto made = fusion::new_node(fusion::kind::row, "row", of, {});
    made->in_row = true;
    return made;
  };
  if (width && *width < 1) throw error(fmt::format("a row's width is {}. Give a positive one.", *width));
  const auto row = stand_in(element);
  row->length = width.value_or(fusion::max_length);
  if (!width) {
    const auto count = stand_in(layout_of<std::int64_t>());
    count->shape = rank::scalar;
    count->single = true;
    row->add(count, fusion::use::count);
  }
  return row;
}

void refuse_row(const char* stage, const node& items) {
  if (items.in_row) fusion::refuse(stage);
}

node_ptr over_rows(const node_ptr& items, const node_ptr& row, const node_ptr& result) {
  refuse_row("another per_row or per_segment", *items);
  return fusion::rebuilder(*fusion::even_rows(packed(items), row->length), *row).run(result);
}

node_ptr over_segments(const node_ptr& items, const node_ptr& row, const node_ptr& result, const node_ptr& offsets) {
  refuse_row("another per_row or per_segment", *items);
  return fusion::rebuilder(*fusion::segments(packed(items), packed(offsets), !result->single), *row).run(result);
}

}  // namespace fuselage::detail
