// Lowers a chain of stencils into levels. Each level's section computes the values that the next round of stencils
// reads, and puts them in windows. A tap then reads a window, and not memory.
#pragma once

#include <map>

#include "fusion/plan/inliner.hpp"
#include "fusion/skeletons/stencil/shape.hpp"

namespace fuselage::detail::fusion {

/// The sections refer to these by number, as they would to shared arrays.
struct sliding_array {
  enum class kind : std::uint8_t { window, tap, is_inside };

  kind is;
  std::uint32_t level;  ///< That fills the window, or that reads the others.

  // A window holds one leaf of a value.
  node_id source = none;
  std::uint16_t leaf = 0;
  type of = type::none;
  bool clamps = false;

  std::uint32_t window = none;  ///< Of a tap.
  tap_offset by = {};

  friend bool operator==(const sliding_array&, const sliding_array&) = default;
};

/// Level k's section is the kernel's helper k, and the last level's is its body.
struct sliding_plan {
  int dimensions;
  std::uint32_t most_run;
  std::vector<std::array<argument_id, 3>> extents;  ///< Of each level. `none` stands for 1.
  std::vector<sliding_array> arrays;
};

class window_table final : public item_provider {
 public:
  window_table(kernel_context& context, const kernel_outline& outline);

  bool provides(node_id id) const override;
  leaves item(inliner& section, node_id id) override;

  /// Adds the sections that fill the windows which the finished body needs.
  sliding_plan finish(kernel& made);

 private:
  const primitives::stencil& stencil(node_id id) const { return context_.graph[id].as<primitives::stencil>(); }
  /// A stencil whose window has a value's item for the present level, or `none`.
  node_id reader_of(node_id source) const;
  std::uint32_t number_of(const sliding_array& wanted);
  statement tap(node_id reader, std::uint16_t leaf, const tap_offset& by);
  std::array<argument_id, 3> pass_extents(node_id id, bool of_source);

  kernel_context& context_;
  std::map<node_id, std::uint32_t> levels_;  ///< The level that each of the kernel's stencils reads.
  std::uint32_t present_ = 0;                ///< The level whose section is being lowered.
  std::vector<sliding_array> arrays_;
};

}  // namespace fuselage::detail::fusion
