// What the planner makes: a list of steps. It runs from a call's bindings alone, and needs no graph.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "fusion/skeletons/tuned_kernel.hpp"

namespace fuselage::detail::fusion {

/// Memory that a program uses.
struct buffer {
  enum class origin : std::uint8_t { result, input, temporary };

  origin from;
  node_id node;  ///< The primitive that it holds.
  const layout* element;
  binding_id length;
  bool is_bound;  ///< Whether only the device knows the real length.
  input_id input = none;
  bool is_loose_count = false;  ///< Whether it holds a length that is usually far below its bound.
};

namespace steps {

/// If the buffer's bound is too loose to allocate, the host may wait and read a better one from `count`.
struct allocate {
  buffer_id buffer;
  buffer_id count = none;
};

struct launch {
  std::uint32_t kernel;
};

struct release {
  buffer_id buffer;
};

}  // namespace steps

using program_step = std::variant<steps::allocate, steps::launch, steps::release>;

/// Which inputs each output is computed from, so that an error in an input can go on to it.
/// A source is `none`, an input's id, or the number of inputs plus a position among the joins.
struct provenance {
  struct write {
    input_id to;
    std::uint32_t source;
    bool overwrites;
  };

  std::vector<std::pair<std::uint32_t, std::uint32_t>> joins;  ///< Each of two earlier sources.
  std::vector<write> writes;
  std::vector<std::uint32_t> results;  ///< By buffer.
  std::uint32_t all_roots = none;
};

struct program {
  /// What a root that is not an effect gives.
  struct result {
    buffer_id items;
    buffer_id count;  ///< `none` if the host knows the length.
  };

  size_rules sizes;  ///< It serves the calls whose bindings pass these.
  std::vector<buffer> buffers;
  std::vector<std::unique_ptr<const tuned_kernel>> kernels;
  std::vector<program_step> steps;
  std::vector<result> results;
  provenance sources;
  std::vector<binding_id> exact_lengths;  ///< Of all its sequences whose lengths the host knows.
  bool may_fault = false;
};

/// Its buffers, guards and steps, and then its kernels.
std::string text_of(const program& printed);

/// Throws unless each kernel is sound, and finds its buffers allocated and not yet released.
void verify(const program& checked);

}  // namespace fuselage::detail::fusion
