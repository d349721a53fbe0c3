// A kernel's arguments: each is named once while lowering, and those that are used are then packed.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "fusion/plan/schedule.hpp"

namespace fuselage::detail::fusion {

class argument_table {
 public:
  argument_table(const request& graph, const schedule& planned, kernel& into)
      : graph_(graph), planned_(planned), kernel_(into) {}

  argument_id of(argument::role is, type of = type::none, node_id node = none, std::uint32_t number = none);
  argument_id of_buffer(buffer_id id);
  argument_id of_shared(node_id array);
  argument& operator[](argument_id id) { return kernel_.arguments[id]; }

  /// The stream's position in the kernel's list.
  std::uint32_t stream_of(stream wanted);

  /// The position of a stencil's lattice in the kernel's list. `length` is the argument that gives the stencil's.
  std::uint16_t lattice_of(node_id stencil, argument_id length);

  /// Points a call in the functor of `node` at the kernel's list of callees. Gives its functor's argument, or `none`.
  argument_id adopt_call(node_id node, statement& call);

  /// Finds what the finished code uses, and lays it out, most aligned first, so that there is no padding.
  void pack();

 private:
  void mark_uses(const section& part, bool per_item, std::vector<bool>& used);
  void mark_lattice(std::uint32_t number, std::vector<bool>& used);
  void mark_exclusive();
  void place_shared(argument_id id);

  const request& graph_;
  const schedule& planned_;
  kernel& kernel_;
  std::map<std::tuple<argument::role, node_id, std::uint32_t>, argument_id> known_;
};

/// The value of an argument that is not a buffer. Those that the back end fills in are 0.
std::uint64_t value_of(const argument& wanted, const request& graph);

}  // namespace fuselage::detail::fusion
