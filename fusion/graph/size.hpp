// A number that may differ between the calls that share a plan: a length, a width, a slice's start.
//
// Algorithms are chosen once, on a cache miss, so they may not simply read such a number. They compute with a `size`.
// Its arithmetic is recorded, to be repeated on each later call. Comparing two records a guard: the plan serves only
// those calls in which the comparison comes out the same. So no plan can depend on a number unnoticed.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

namespace fuselage::detail::fusion {

/// A position among the values of one call's bindings.
using binding_id = std::uint32_t;

/// How a plan's own values follow from a call's, and what must be true of them.
struct size_rules {
  /// None has an undefined case: sums wrap, and a division by zero gives zero.
  enum class operation : std::uint8_t { constant, add, subtract, multiply, divide, remainder, min, max, shift, width };

  /// Gives the next value. `a` and `b` are binding ids, but for a constant `a` is the value.
  struct derivation {
    operation what;
    std::int64_t a;
    binding_id b;
  };

  struct guard {
    binding_id a;
    binding_id b;
    bool tests_less;  ///< If not, it tests for equality.
    bool expected;

    friend bool operator<(const guard& x, const guard& y) {
      return std::tie(x.a, x.b, x.tests_less, x.expected) < std::tie(y.a, y.b, y.tests_less, y.expected);
    }
  };

  /// Replaces all values after the call's own with the derived ones, and says whether the guards hold.
  bool apply(std::vector<std::uint64_t>& values) const;

  std::size_t given = 0;  ///< The number of values that a call has.
  std::vector<derivation> derivations;
  std::vector<guard> guards;
  std::vector<binding_id> all_different;
};

class size_table;

/// A plain constant, or a value in a `size_table`.
class size {
 public:
  size(std::int64_t constant = 0) : number_(constant) {}

  friend size operator+(size a, size b) { return derive(operation::add, a, b); }
  friend size operator-(size a, size b) { return derive(operation::subtract, a, b); }
  friend size operator*(size a, size b) { return derive(operation::multiply, a, b); }
  friend size operator/(size a, size b) { return derive(operation::divide, a, b); }
  friend size operator%(size a, size b) { return derive(operation::remainder, a, b); }
  friend size operator<<(size a, size b) { return derive(operation::shift, a, b); }
  friend size smaller(size a, size b) { return derive(operation::min, a, b); }
  friend size larger(size a, size b) { return derive(operation::max, a, b); }
  friend size bit_width(size a) { return derive(operation::width, a, a); }

  // Each of these adds a guard.
  friend bool operator==(size a, size b) { return compare(a, b, false); }
  friend bool operator<(size a, size b) { return compare(a, b, true); }
  friend bool operator>(size a, size b) { return b < a; }
  friend bool operator<=(size a, size b) { return !(b < a); }
  friend bool operator>=(size a, size b) { return !(a < b); }

  /// `a < b`, for a comparison that only picks the faster of two plans. `precompile` builds both.
  friend bool choose_if_less(size a, size b) { return choose(a, b); }

  bool is_constant() const { return table_ == nullptr; }
  /// The constant, or else the binding id.
  std::int64_t number() const { return number_; }

 private:
  friend size_table;
  using operation = size_rules::operation;

  size(size_table& table, binding_id id) : table_(&table), number_(id) {}
  static size derive(operation what, size a, size b);
  static bool compare(size a, size b, bool tests_less);
  static bool choose(size a, size b);

  size_table* table_ = nullptr;
  std::int64_t number_;
};

/// The values of the call that is being planned, and the rules that planning has added so far.
class size_table {
 public:
  /// The first choices get the `supposed` answers, whatever the values.
  size_table(std::vector<std::uint64_t> values, std::vector<bool> supposed);
  size_table(const size_table&) = delete;
  size_table& operator=(const size_table&) = delete;
  ~size_table() = default;

  size operator[](binding_id id) { return {*this, id}; }

  /// A constant is given a binding too.
  binding_id binding_of(size given);

  /// For each size, the position of the first that equals it. It adds guards, and may be called only once.
  std::vector<std::size_t> find_equal(std::span<const size> sizes);

  const size_rules& rules() const { return rules_; }

  /// The answers to `choose_if_less`, in order.
  const std::vector<bool>& choices() const { return choices_; }

  /// With the derived ones. They are for reports on this call, and no plan may depend on them.
  const std::vector<std::uint64_t>& values() const { return values_; }

 private:
  friend size;

  binding_id derive(const size_rules::derivation& wanted);
  bool compare(binding_id a, binding_id b, bool tests_less);
  bool choose(binding_id a, binding_id b);

  std::vector<std::uint64_t> values_;
  size_rules rules_;
  std::map<std::tuple<size_rules::operation, std::int64_t, binding_id>, binding_id> derived_;
  std::set<size_rules::guard> guarded_;
  std::vector<bool> choices_;
  std::map<std::pair<binding_id, binding_id>, std::size_t> choice_numbers_;
};

}  // namespace fuselage::detail::fusion
