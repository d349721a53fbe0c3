#include "fusion/algorithms/even_runs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "fusion/graph/node.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// `(first + position) / width`, or with no width the sum alone.
struct position_formula {
  size first;
  std::optional<size> width = {};
};

class formula_finder {
 public:
  formula_finder(size length, size_table& sizes) : length_(length), sizes_(sizes) {}

  std::optional<position_formula> of_items(const primitive& items) {
    if (!items.is<primitives::map>() || items.single || items.has_dynamic_length() ||
        items.slot_of(use::position) != none || items.element->fields.size() != 1)
      return {};
    const code& statements = items.body()->statements;
    const auto is_result = [](const statement& s) { return s.code == op::result; };
    const auto can_fail = [](const statement& s) { return s.code != op::result && is_observable(s.code); };
    if (std::ranges::any_of(statements, can_fail)) return {};
    return of_value(items, std::ranges::find_if(statements, is_result)->a);
  }

  /// Whether no number is negative, and none overflows its type. It adds guards.
  bool is_exact() const {
    return std::ranges::all_of(limits_, [](const auto& each) { return each.first >= 0 && each.first <= each.second; });
  }

 private:
  static constexpr int most_steps = 32;

  void limit(size highest, type of) {
    const std::uint32_t bits = 8 * size_of(of) - (is_signed(of) ? 1 : 0);
    limits_.emplace_back(highest, bits >= 61 ? max_length : (std::int64_t{1} << bits) - 1);
  }

  std::optional<size> number_in(const function& body, value_id id) {
    const statement& s = body.statements[id];
    if (s.code != op::constant && s.code != op::argument) return {};
    const size found = s.code == op::constant ? size(static_cast<std::int64_t>(s.bits)) : sizes_[body.numbers[s.slot]];
    limit(found, s.of);
    return found;
  }

  std::optional<position_formula> of_value(const primitive& items, value_id id) {
    const function& body = *items.body();
    const statement& s = body.statements[id];
    if (++steps_ > most_steps || s.region != no_value || s.of <= type::boolean || is_float(s.of)) return {};
    if (s.code == op::index) return position_formula{0};
    if (s.code == op::operand) return of_items(*items.operands[s.slot].to);
    if (s.code != op::cast && s.code != op::add && s.code != op::divide) return {};

    const std::optional<size> on_left = s.code == op::add ? number_in(body, s.a) : std::nullopt;
    const std::optional<size> number = s.code == op::cast || on_left ? on_left : number_in(body, s.b);
    std::optional<position_formula> found = of_value(items, on_left ? s.b : s.a);
    if (!found || (s.code != op::cast && (!number || found->width))) return {};
    if (s.code == op::add) found->first = found->first + *number;
    if (s.code == op::divide) found->width = number;
    limit((found->first + length_ - 1) / found->width.value_or(1), s.of);
    return found;
  }

  size length_;
  size_table& sizes_;
  std::vector<std::pair<size, std::int64_t>> limits_;
  int steps_ = 0;
};

}  // namespace

std::optional<size> width_of_even_runs(const primitive& keys, size_table& sizes) {
  formula_finder finder(keys.length, sizes);
  const std::optional<position_formula> found = finder.of_items(keys);
  if (!found || !found->width || !finder.is_exact()) return {};
  const size width = *found->width;
  const bool are_whole = width > 0 && keys.length > 0 && found->first % width == 0 && keys.length % width == 0;
  return are_whole ? found->width : std::nullopt;
}

}  // namespace fuselage::detail::fusion
