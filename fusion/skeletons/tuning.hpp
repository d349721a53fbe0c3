// What all skeletons use to size a thread's work and a launch.
#pragma once

#include <cstdint>
#include <limits>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();

/// A thread's items are unrolled, and this bounds the weight of the code that results.
constexpr std::uint32_t max_unrolled_weight = 768;

/// Less work than this does not repay waking one of the CPU's threads.
constexpr std::int64_t least_task_items = 16384;

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Roughly, the instructions that a section becomes.
std::uint32_t weight_of(const section& part, bool fast_math = false);

/// At least one. Throws if a grid cannot have so many.
std::uint32_t checked_blocks(std::int64_t blocks);

/// `wanted`, or as many blocks as a processor has threads for.
std::uint32_t resident_at_most(std::uint32_t wanted, std::uint32_t block_threads, const target& on);

}  // namespace fuselage::detail::fusion
