#include "fusion/algorithms/primitive.hpp"

#include <algorithm>
#include <utility>

#include "fusion/scalar/builder.hpp"

namespace fuselage::detail::fusion {

const function* primitive::body() const {
  const auto body_of = [](const auto& kind) -> const function* {
    if constexpr (requires { kind.body; }) return kind.body.get();
    return nullptr;
  };
  return std::visit(body_of, op);
}

const row_shape* primitive::rows() const {
  if (is<primitives::chunk_heads>()) return &as<primitives::chunk_heads>().rows;
  const auto* scan = std::get_if<primitives::scan>(&op);
  return scan != nullptr && scan->rows ? &*scan->rows : nullptr;
}

const std::string& primitive::label() const {
  static const auto& nothing = *new std::string;
  return is<primitives::alias>() ? as<primitives::alias>().label : nothing;
}

bool primitive::is_trivial() const {
  if (is<primitives::input, primitives::shared_array>()) return true;
  return operands.empty() && !is<primitives::grid>() && body()->statements.size() <= 4 && body()->callees.empty();
}

std::set<value_id> primitive::taps(std::uint32_t slot) const {
  if (body() == nullptr) return {0};
  std::set<value_id> positions;
  for (const statement& s : body()->statements) {
    if (s.code == op::load && s.slot == slot) positions.insert(s.a);
  }
  return positions;
}

bool primitive::is_light() const {
  constexpr std::int64_t most_operations = 8;
  if (!is<primitives::map>()) return is<primitives::alias>() && !stored;
  const auto is_simple = [](const statement& s) {
    return is_computation(s.code) ? !expands(s.code) : is_atom(s.code) || s.code == op::operand || s.code == op::result;
  };
  const code& statements = body()->statements;
  return std::ranges::all_of(statements, is_simple) &&
         std::ranges::count_if(statements, is_computation, &statement::code) <= most_operations;
}

bool primitive::reduces_in_order() const {
  return is<primitives::reduce>() && !as<primitives::reduce>().any_order && !commutes(body()->statements);
}

bool primitive::has_start() const {
  return is<primitives::scan>() ? as<primitives::scan>().has_start
                                : is<primitives::reduce>() && as<primitives::reduce>().has_start;
}

std::uint32_t primitive::slot_of(use how) const {
  const auto found = std::find_if(operands.begin(), operands.end(), [how](const edge& each) { return each.as == how; });
  return found == operands.end() ? none : found - operands.begin();
}

void primitive::add(value operand, use how) {
  if (how == use::mask) mask_slot = operands.size();
  if (how == use::count) count_slot = operands.size();
  depth = std::max(depth, operand->depth + 1);
  writes |= how == use::written_table;
  effects |= writes || operand->effects;
  if (is_per_item(how) && !reduces_or_compacts())
    scan_rounds = std::max(scan_rounds, operand->scan_rounds + (is<primitives::scan>() ? 1 : 0));
  from_multipass |= operand->from_multipass && is_per_item(how) && !operand->single;
  is_loose_count |= operand->is_loose_count && is<primitives::map>() && how == use::item;
  operands.push_back({std::move(operand), how});
}

void primitive::add_source(value operand, use how) {
  source_slot = operands.size();
  add(std::move(operand), how);
}

void primitive::set_extent(extent given) {
  length = given.bound;
  if (given.count) add(std::move(given.count), use::count);
}

void primitive::make_single() {
  shape = rank::scalar;
  single = true;
}

std::shared_ptr<primitive> new_primitive(primitive_kind op, const char* name, const layout* element) {
  auto made = std::make_shared<primitive>(primitive{std::move(op), name, element});
  made->from_multipass = made->is_multipass();
  if (const function* body = made->body()) {
    for (const operand& each : body->operands)
      made->add(std::static_pointer_cast<const primitive>(each.source), each.as);
    made->effects |= made->maps() && body->has_kept_call();
  }
  return made;
}

}  // namespace fuselage::detail::fusion
