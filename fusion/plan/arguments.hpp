// A kernel's arguments: each is named once while lowering, and those that are used are then packed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "fusion/plan/schedule.hpp"

namespace fuselage::detail::fusion {

class argument_table {
 public:
  argument_table(const dataflow& graph, const schedule& planned, kernel& into)
      : graph_(graph), planned_(planned), kernel_(into) {}

  /// `given` is its value.
  argument_id of(argument::role is, type of, node_id node, size given);
  argument_id of_length(node_id sequence) {
    return of(argument::role::length, type::i64, sequence, graph_[sequence].length);
  }
  /// A number that the functor of `node` has captured.
  argument_id of_number(node_id node, const function& body, const statement& captured);
  argument_id multiplier_for(argument_id divisor);
  argument_id of_fault() { return find(argument::role::fault, type::none); }
  argument_id of_buffer(buffer_id id);
  argument_id of_shared(node_id array);
  argument& operator[](argument_id id) { return kernel_.arguments[id]; }

  /// Adds an argument that the skeleton takes. Without a value, the launch gives it one.
  argument_id require(argument::role is, type of = type::none, std::optional<size> given = {});

  /// The access's position in the kernel's list.
  std::uint32_t access_of(tile_access wanted);

  /// The position of a stencil's domain in the kernel's list. `length` is the argument that gives the stencil's.
  std::uint16_t stencil_of(node_id stencil, argument_id length);

  /// The position of a strided view's index map in the kernel's list.
  std::uint32_t view_of(node_id view);

  /// A size that the kernel names so. All uses of one size share an argument.
  argument_id of_size(const char* label, size given, type of = type::i64);

  /// Points a call in the functor of `node` at the kernel's list of callees. Gives its functor's argument, or `none`.
  argument_id adopt_call(node_id node, statement& call);

  /// Finds what the finished code uses, and lays it out, most aligned first, so that there is no padding.
  void pack();

 private:
  argument_id find(argument::role is, type of, node_id node = none, std::uint32_t number = none,
                   binding_id binding = none);
  /// Whether each row starts on a multiple of four items. A load finds that out on the device, but a store that
  /// is not aligned wants another tile.
  bool has_aligned_rows(const view_map& view) const;
  void mark_uses(const section& part, bool per_item, std::vector<bool>& used);
  void mark_stencil(std::uint32_t number, std::vector<bool>& used);
  void mark_view(std::uint32_t number, std::vector<bool>& used);
  void mark_exclusive();
  void place_shared(argument_id id);

  const dataflow& graph_;
  const schedule& planned_;
  kernel& kernel_;
  std::map<std::tuple<argument::role, type, node_id, std::uint32_t>, argument_id> known_;
};

}  // namespace fuselage::detail::fusion
