// What `record` keeps: evaluations and loops, on the memory that the variables had then.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "jit/scopes/statement.hpp"

namespace fuselage::detail::jit {

/// An evaluation of some effects or, with a condition, a loop.
struct recorded_step {
  std::vector<node_ptr> effects;
  options how = {};
  node_ptr condition = {};  ///< An input, which the steps before the loop and the last of its body write.
  std::int64_t at_most = 0;
  std::vector<recorded_step> body = {};
};

struct recorded_program {
  /// Memory that each run finds anew.
  struct slot {
    storage_ptr variable;
    storage recorded;  ///< Its length is fixed, unless only the device knew it.
    memory_ranges used = {};
    /// Whether the body gave the variable this memory. A run then takes new memory, or the variable's if it
    /// `may_reuse`.
    bool is_new = false;
    bool may_reuse = false;
  };

  /// After a run, a variable takes over a slot's memory, or with none is left empty.
  struct handover {
    storage_ptr variable;
    std::optional<std::size_t> slot;
    std::int64_t length;
  };

  std::optional<device> where;
  std::uint64_t serial = 0;  ///< Of its scope, which tells its temporaries from other blocks.
  std::vector<recorded_step> steps;
  std::vector<slot> slots;
  std::vector<handover> handovers;
  std::vector<block_ptr> pointed_at;  ///< By source functors, so they cannot be moved.
};

/// Visits each evaluation once, in order.
void each_evaluation(const recorded_step& step, const std::function<void(const recorded_step&)>& visit);

/// The address that is to stand for the start of each of some blocks.
using relocation = std::unordered_map<const void*, void*>;

recorded_step relocated(const recorded_step& step, const relocation& places);

}  // namespace fuselage::detail::jit
