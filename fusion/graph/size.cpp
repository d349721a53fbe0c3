#include "fusion/graph/size.hpp"

#include <algorithm>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <utility>

namespace fuselage::detail::fusion {
namespace {

std::uint64_t result_of(size_rules::operation what, std::uint64_t a, std::uint64_t b) {
  using operation = size_rules::operation;
  const auto left = static_cast<std::int64_t>(a);
  const auto right = static_cast<std::int64_t>(b);
  switch (what) {
    case operation::constant:
      return a;
    case operation::add:
      return a + b;
    case operation::subtract:
      return a - b;
    case operation::multiply:
      return a * b;
    case operation::divide:
      return right <= 0 ? 0 : left / right;
    case operation::remainder:
      return right <= 0 ? 0 : left % right;
    case operation::min:
      return std::min(left, right);
    case operation::max:
      return std::max(left, right);
    case operation::shift:
      return a << b % 64;
    case operation::width:
      return std::bit_width(a);
  }
  return 0;
}

std::uint64_t result_of(const size_rules::derivation& rule, const std::vector<std::uint64_t>& values) {
  return rule.what == size_rules::operation::constant ? rule.a : result_of(rule.what, values[rule.a], values[rule.b]);
}

bool comparison_of(std::uint64_t a, std::uint64_t b, bool tests_less) {
  return tests_less ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a == b;
}

}  // namespace

bool size_rules::apply(std::vector<std::uint64_t>& values) const {
  values.resize(given);
  for (const derivation& rule : derivations) values.push_back(result_of(rule, values));
  for (const guard& each : guards) {
    if (comparison_of(values[each.a], values[each.b], each.tests_less) != each.expected) return false;
  }
  if (all_different.empty()) return true;
  boost::container::small_vector<std::uint64_t, 8> sorted;
  for (const binding_id id : all_different) sorted.push_back(values[id]);
  std::sort(sorted.begin(), sorted.end());
  return std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end();
}

size size::derive(operation what, size a, size b) {
  size_table* table = a.is_constant() ? b.table_ : a.table_;
  if (table == nullptr) return static_cast<std::int64_t>(result_of(what, a.number_, b.number_));
  const bool is_product = what == operation::multiply || what == operation::divide;
  if (is_product && b.is_constant() && b.number_ == 1) return a;
  const binding_id left = table->binding_of(a);
  const binding_id right = table->binding_of(b);
  if (left == right && (what == operation::min || what == operation::max)) return a;
  return {*table, table->derive({what, left, right})};
}

bool size::compare(size a, size b, bool tests_less) {
  size_table* table = a.is_constant() ? b.table_ : a.table_;
  if (table == nullptr) return comparison_of(a.number_, b.number_, tests_less);
  const binding_id left = table->binding_of(a);
  return table->compare(left, table->binding_of(b), tests_less);
}

bool size::choose(size a, size b) {
  size_table* table = a.is_constant() ? b.table_ : a.table_;
  if (table == nullptr) return a.number_ < b.number_;
  const binding_id left = table->binding_of(a);
  return table->choose(left, table->binding_of(b));
}

size_table::size_table(std::vector<std::uint64_t> values, std::vector<bool> supposed)
    : values_(std::move(values)), choices_(std::move(supposed)) {
  rules_.given = values_.size();
}

binding_id size_table::binding_of(size given) {
  if (!given.is_constant()) return static_cast<binding_id>(given.number_);
  return derive({size_rules::operation::constant, given.number_, 0});
}

binding_id size_table::derive(const size_rules::derivation& wanted) {
  const auto [known, is_new] = derived_.try_emplace({wanted.what, wanted.a, wanted.b}, values_.size());
  if (is_new) {
    values_.push_back(result_of(wanted, values_));
    rules_.derivations.push_back(wanted);
  }
  return known->second;
}

bool size_table::compare(binding_id a, binding_id b, bool tests_less) {
  const size_rules::guard made{a, b, tests_less, comparison_of(values_[a], values_[b], tests_less)};
  if (a != b && guarded_.insert(made).second) rules_.guards.push_back(made);
  return made.expected;
}

bool size_table::choose(binding_id a, binding_id b) {
  const std::size_t number = choice_numbers_.try_emplace({a, b}, choice_numbers_.size()).first->second;
  if (number == choices_.size()) choices_.push_back(compare(a, b, true));
  return choices_[number];
}

std::vector<std::size_t> size_table::find_equal(std::span<const size> sizes) {
  std::vector<std::size_t> firsts;
  std::map<std::uint64_t, std::size_t> by_value;
  for (const size each : sizes) {
    const binding_id id = binding_of(each);
    const auto [first, is_new] = by_value.try_emplace(values_[id], firsts.size());
    if (is_new) rules_.all_different.push_back(id);
    compare(binding_of(sizes[first->second]), id, false);
    firsts.push_back(first->second);
  }
  if (rules_.all_different.size() < 2) rules_.all_different.clear();
  return firsts;
}

}  // namespace fuselage::detail::fusion
