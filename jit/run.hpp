// Evaluations, for the scopes that defer them. None of these looks at the calling thread's scope.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "fusion/graph/request.hpp"
#include "jit/commands.hpp"

namespace fuselage::detail::jit {

/// Reuses the thread's last request, whose capacity spares a warm call its allocations.
fusion::request& request_for(std::span<const node_ptr> roots, const options& how);

/// Work runs where its data is.
device choose_device(const fusion::bindings& bound, std::optional<device> chosen);

/// Launches an evaluation on the calling thread's stream, and does not wait. Gives the status of all its roots.
status_ptr start_evaluation(std::span<const node_ptr> roots, const options& how, storage* results);

void evaluate_to_host(const node_ptr& root, void* to);

/// Adds the launches of some effects to a list, and runs nothing.
void add_commands(std::span<const node_ptr> effects, const options& how, command_list& to);

/// Bounds add up where sequences are joined. In `v = concat(v | filter(f), v | filter(g))` the bound doubles each time,
/// though the length may stay the same. So a bound is compared with the longest length that was last known exactly.
inline bool has_outgrown(std::int64_t bound, std::int64_t longest_known) {
  return bound / 8 > std::max<std::int64_t>(longest_known, 1024);
}

/// For an evaluation that would wait to read a length, in a graph or a recorded program.
[[noreturn]] void refuse_unbounded_length();

}  // namespace fuselage::detail::jit
