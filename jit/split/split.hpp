// Evaluations that run in parts: on shards, or in chunks. Each part is an ordinary evaluation of a rewritten graph.
#pragma once

#include <algorithm>
#include <fuselage/detail/shards.hpp>
#include <span>

#include "jit/split/part_runner.hpp"

namespace fuselage::detail::jit {

inline bool is_split(std::span<const node_ptr> roots, const options& how) {
  return how.chunks != nullptr || std::ranges::any_of(roots, [](const node_ptr& root) { return root->is_sharded; });
}

/// As `detail::run`. With `listed`, nothing runs.
void run_split(std::span<const node_ptr> roots, const options& how, storage* results, dry_run* listed = nullptr);

/// As `detail::run_to_host`, for a root that is sharded.
void run_split_to_host(const node_ptr& root, void* to);

// These three are called outside any scope.

void run_in_chunks(std::span<const node_ptr> roots, const options& how, storage* results, dry_run* listed);

/// `group` may be null if a root is sharded.
void run_on_shards(std::span<const node_ptr> roots, const options& how, storage* results, dry_run* listed,
                   fusion::split::arrangement wanted = {}, std::shared_ptr<ranks> group = {});

/// A single rank waits only once, as it would with no MPI.
void run_on_shards_to_host(const node_ptr& root, void* to);

/// The storage of a sequence whose items on this rank are `own`. `lengths` has each rank's.
storage sharded(std::shared_ptr<ranks> group, const layout& element, view own, std::span<const std::int64_t> lengths,
                device where);

/// A copy of a sharded vector. It is not collective.
storage copy_of_shard(const layout& element, const view& from, device where);

}  // namespace fuselage::detail::jit
