// A plan in words and figures.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fusion/plan/planner.hpp"

namespace fuselage::detail::fusion {

/// "a, b (3 times), c", cut short if it is very long.
std::string list_stages(const std::vector<std::string>& stages);

struct traffic {
  std::int64_t bytes = 0;
  bool is_partial = false;  ///< Whether a sequence is left out, as nothing is known of its length.
};

/// A buffer that is read or written at scattered positions counts for no more than its length each way.
traffic bytes_moved(const kernel& planned, const compilation& whole);

/// The graph in Graphviz's language. A node stands in the box of the first kernel that computes it.
std::string dot_of(const compilation& whole);

}  // namespace fuselage::detail::fusion
