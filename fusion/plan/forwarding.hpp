// A functor's own loads and stores, in program order. What is stored or loaded and then loaded again stays in a
// register, and a store that is overwritten before anything can see it is dropped.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/scalar/builder.hpp"

namespace fuselage::detail::fusion {

class forwarder {
 public:
  explicit forwarder(builder& built) : built_(built) {}

  /// Adds a load, a store or an atomic operation. Accesses with different `overlap`s never meet.
  value_id add(const statement& access, node_id overlap);

  /// For wherever memory may be read or changed unseen, or code be repeated.
  void forget() { overlaps_.clear(); }

 private:
  /// An argument, a position and a leaf.
  using place = std::tuple<std::uint32_t, value_id, std::uint16_t>;

  struct known_value {
    value_id value;
    value_id region;
  };

  struct memory {
    std::map<place, known_value> values;
    std::map<place, value_id> unseen_stores;
  };

  builder& built_;
  std::map<node_id, memory> overlaps_;
};

}  // namespace fuselage::detail::fusion
