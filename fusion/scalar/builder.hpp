// Makes a kernel's statements, folding and value-numbering each as it is made.
// An earlier value is reused only from a region that encloses the current one, so nothing leaves its guard.
#pragma once

#include <cstddef>
#include <unordered_map>

#include "fusion/scalar/code.hpp"

namespace fuselage::detail::fusion {

class builder {
 public:
  /// Adds a statement to the current region, unless an equal or simpler value is at hand.
  value_id add(statement s);
  value_id add(op code, type of, value_id a = no_value, value_id b = no_value, value_id c = no_value) {
    return add({.code = code, .of = of, .a = a, .b = b, .c = c});
  }
  value_id constant(type of, std::uint64_t bits) { return add({.code = op::constant, .of = of, .bits = bits}); }

  /// Takes back a statement that has no value.
  void drop(value_id id) { statements_[id] = {}; }

  value_id region() const { return region_; }
  void enter(value_id region) { region_ = region; }
  bool is_within(value_id region) const;

  const statement& operator[](value_id id) const { return statements_[id]; }
  const code& statements() const { return statements_; }

 private:
  struct statement_hash {
    std::size_t operator()(const statement& s) const;
  };

  /// A value that `s` is sure to equal, bit for bit, or `no_value`.
  value_id fold(const statement& s);
  value_id fold_cast(const statement& s);
  value_id fold_integers(const statement& s);
  value_id number(const statement& s);
  value_id append(const statement& s);

  code statements_;
  std::unordered_map<statement, value_id, statement_hash> numbered_;
  value_id region_ = no_value;
};

/// Whether value numbering shows that an operator gives the same for its parameters in either order.
bool commutes(const code& combine);

/// Enters a guard for its scope. With `no_value`, it does nothing.
class guarded_by {
 public:
  guarded_by(builder& built, value_id condition) : built_(built), outer_(built.region()) {
    if (condition != no_value) built.enter(built.add(op::guard, type::none, condition));
  }
  guarded_by(const guarded_by&) = delete;
  guarded_by& operator=(const guarded_by&) = delete;
  ~guarded_by() { built_.enter(outer_); }

 private:
  builder& built_;
  value_id outer_;
};

}  // namespace fuselage::detail::fusion
