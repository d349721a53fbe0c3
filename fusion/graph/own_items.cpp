#include "fusion/graph/own_items.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "fusion/graph/rewriting.hpp"

namespace fuselage::detail::fusion {
namespace {

/// How a functor uses one of its tables.
struct table_use {
  bool is_at_own_position = true;
  bool is_always_reached = false;
  std::vector<bool> is_leaf_always_stored;
};

/// A table that becomes an operand.
struct own_table {
  node_ptr items;
  std::uint32_t same;  ///< The slot that stands for all tables on the very same memory.
  bool is_written;
};

using own_tables = std::map<std::uint32_t, own_table>;

bool is_iota(const node& source) {
  const auto* made = std::get_if<stages::tabulate>(&source.op);
  if (made == nullptr) return false;
  const code& statements = made->body.code->statements;
  return statements.size() == 2 && statements[0].code == op::index && statements[1].a == 0;
}

table_use use_of(const node& effect, const code& statements, std::uint32_t slot) {
  table_use found;
  found.is_leaf_always_stored.resize(effect.inputs[slot].to->element->fields.size());
  for (value_id id = 0; id < statements.size(); ++id) {
    const statement& s = statements[id];
    if (s.slot != slot || !(s.code == op::load || s.code == op::table_size || writes_table(s.code))) continue;
    if (s.code == op::table_size || is_atomic(s.code) || is_in_loop(statements, id)) return {false, false, {}};
    const statement& at = statements[s.a];
    found.is_at_own_position &= at.code == op::index || (at.code == op::operand && is_iota(*effect.inputs[at.slot].to));
    found.is_always_reached |= s.region == no_value;
    if (s.code == op::store && s.region == no_value) found.is_leaf_always_stored[s.leaf] = true;
  }
  return found;
}

std::pair<const char*, const char*> bytes_of(const node& input) {
  const auto* first = static_cast<const char*>(memory_of(input)->address(*input.element));
  return {first, first + input.over.length() * input.element->size};
}

bool overlap(const node& a, const node& b) {
  return std::less()(bytes_of(a).first, bytes_of(b).second) && std::less()(bytes_of(b).first, bytes_of(a).second);
}

/// The first items of a table, or null if it has fewer.
node_ptr first_items(const node& table, std::int64_t length) {
  const view& memory = *memory_of(table);
  if (memory.reach == view_extent::exact) {
    if (memory.dynamic || memory.length < length) return nullptr;
    return make_input(table.element, memory.part(0, length), rank::sequence);
  }
  const auto longer = std::make_shared<storage>(memory.current());
  longer->length = length;
  return make_input(table.element, {longer, 0, length, length}, rank::sequence);
}

std::optional<own_tables> find_own_tables(const node& effect, const code& statements,
                                          const std::function<bool(const node&)>& is_being_written) {
  own_tables own;
  std::vector<const node*> others;
  for (std::uint32_t slot = 0; slot < effect.inputs.size(); ++slot) {
    const auto& [table, as] = effect.inputs[slot];
    if (table->effects || (is_written(as) && memory_of(*table) == nullptr)) return {};
    if (!is_table(as) || memory_of(*table) == nullptr) continue;
    const table_use found = use_of(effect, statements, slot);
    node_ptr items = found.is_at_own_position ? first_items(*table, effect.over.length()) : nullptr;
    const bool is_whole =
        is_written(as) ? std::ranges::all_of(found.is_leaf_always_stored, std::identity()) : found.is_always_reached;
    if (items && (is_whole || is_being_written(*items))) {
      own[slot] = {std::move(items), slot, is_written(as)};
    } else if (is_written(as) || table->has_pointers) {
      return {};
    } else {
      others.push_back(table.get());
    }
  }

  for (auto& [slot, written] : own) {
    if (!written.is_written) continue;
    const node& items = *written.items;
    if (std::ranges::any_of(others, [&](const node* other) { return overlap(*other, items); })) return {};
    for (auto& [other_slot, other] : own) {
      if (other_slot == slot || !overlap(*other.items, items)) continue;
      // Only bare pointers are sure to see one another's stores.
      const bool are_bare = effect.inputs[slot].to->has_pointers && effect.inputs[other_slot].to->has_pointers;
      if (!are_bare || bytes_of(*other.items) != bytes_of(items) || other.items->element != items.element) return {};
      other.same = written.same;
    }
  }
  return own;
}

/// The functor with those tables as operands. `last` gets each one's leaves after all stores.
function without_stores(const node& effect, const function& given, const own_tables& own,
                        std::map<std::uint32_t, leaves>& last) {
  function made{{}, given.numbers, {}, given.callees};
  const auto add = [&](const statement& s) {
    made.statements.push_back(s);
    return static_cast<value_id>(made.statements.size() - 1);
  };
  for (const auto& [input, as] : effect.inputs) made.operands.push_back({input, input->element, as});
  for (const auto& [slot, table] : own) {
    made.operands[slot] = {table.items, table.items->element, use::item};
    std::uint16_t leaf = 0;
    for (const field& part : table.items->element->fields)
      last[slot].push_back(add({.code = op::operand, .of = part.of, .leaf = leaf++, .slot = slot}));
  }

  leaves renamed;
  for (statement s : given.statements) {
    for (value_id* id : {&s.region, &s.a, &s.b, &s.c}) *id = *id == no_value ? no_value : renamed[*id];
    if ((s.code != op::load && s.code != op::store) || !own.contains(s.slot)) {
      renamed.push_back(add(s));
      continue;
    }
    value_id& now = last[own.at(s.slot).same][s.leaf];
    if (s.code == op::store && s.region == no_value) {
      now = s.b;
    } else if (s.code == op::store) {
      // A condition that lies under a guard is false if that guard has failed, so the innermost one decides.
      const value_id condition = made.statements[s.region].a;
      now = add({.code = op::select, .of = made.statements[now].of, .a = condition, .b = s.b, .c = now});
    }
    renamed.push_back(now);
  }
  return made;
}

}  // namespace

std::vector<node_ptr> as_stores(const node& effect, const std::function<bool(const node&)>& is_being_written) {
  const auto* each = std::get_if<stages::map>(&effect.op);
  if (each == nullptr || effect.over != domain{effect.over.length()} || each->body.code->has_kept_call()) return {};
  const std::optional<own_tables> own = find_own_tables(effect, each->body.code->statements, is_being_written);
  if (!own) return {};

  std::map<std::uint32_t, leaves> last;
  const function pure = without_stores(effect, *each->body.code, *own, last);
  std::vector<node_ptr> stores;
  for (const auto& [slot, table] : *own) {
    if (!table.is_written || table.same != slot) continue;
    const auto body = std::make_shared<function>(pure);
    for (const value_id leaf : last[slot]) body->statements.push_back({.code = op::result, .a = leaf});
    const layout* element = table.items->element;
    stores.push_back(make_store(make_map(effect.name, element, body),
                                {make_input(element, *memory_of(*table.items), rank::sequence)}));
  }
  return stores;
}

}  // namespace fuselage::detail::fusion
