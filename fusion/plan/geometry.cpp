#include "fusion/plan/geometry.hpp"

#include <algorithm>
#include <bit>
#include <fuselage/error.hpp>
#include <limits>

namespace fuselage::detail::fusion {
namespace {

constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t line_bytes = 128;

std::int64_t odd_below(std::int64_t runs) { return std::max<std::int64_t>((runs - 1) | 1, 1); }

/// The dynamic shared memory that a block can have. The driver keeps up to 1 KiB of a processor's for itself.
std::int64_t room_for(const kernel& planned, const gpu_limits& gpu) {
  return gpu.shared_bytes - 1024 - static_shared_bytes(planned);
}

/// The shared memory of a tile that has one run for each thread.
std::int64_t least_tile_bytes(const kernel& planned) {
  return std::int64_t{planned.shape.threads} * planned.on_gpu().run_bytes(planned.shape.run);
}

/// Larger tiles stall less often. With 13 packets for each thread, four of them just fill an H100's processor.
/// A look-back stalls a block, so a processor needs at least two.
std::int64_t most_runs_in_chain(const kernel& planned, std::int64_t tile_bytes, const gpu_limits& gpu) {
  if (!planned.parks()) return 5;
  const std::int64_t budget = std::min(gpu.shared_bytes / 2 - 2048, room_for(planned, gpu));
  return odd_below(std::min<std::int64_t>(budget / std::max<std::int64_t>(tile_bytes, 1), 13));
}

geometry chain_geometry(const kernel& planned, const workload& work, const gpu_limits& gpu) {
  const tile_shape& shape = planned.shape;
  const std::int64_t bytes = least_tile_bytes(planned);
  const std::int64_t most_runs = most_runs_in_chain(planned, bytes, gpu);

  // A short input takes one block, which needs no look-back. A longer one takes the fewest waves of blocks, all full.
  // Each block pays for a look-back, so where two for each processor hold all the items, there are no more.
  const std::int64_t all_runs = divide_up(work.size, std::int64_t{shape.threads} * shape.run);
  const bool two_suffice = all_runs <= 2 * gpu.processors * most_runs;
  const std::int64_t wave = gpu.processors * (two_suffice ? 2 : std::max(shape.resident_blocks, 2U));
  const std::int64_t blocks = all_runs <= 5 ? 1 : divide_up(all_runs, wave * most_runs) * wave;
  const std::int64_t least_runs = all_runs > gpu.processors ? 3 : 1;
  const std::int64_t runs = std::min(std::max(divide_up(all_runs, blocks) | 1, least_runs), most_runs);
  geometry made{checked_blocks(divide_up(all_runs, runs)), static_cast<std::uint32_t>(runs)};
  made.parked_bytes = runs * bytes;
  if (made.blocks == 1) return made;

  // First comes the counter of tiles. Then each fold has a slot for each tile, and some for groups of tiles.
  const std::size_t slots = made.blocks + made.blocks / 32 + std::size_t{1};
  made.partials_at = made.carry_bytes = line_bytes;
  for (const fold& each : planned.folds) {
    const std::size_t own =
        each.used ? slots * divide_up(std::int64_t{2} * each.element->size, line_bytes) * line_bytes : 0;
    made.carry_bytes += own;
    made.partials_at += each.scans ? own : 0;
  }
  return made;
}

geometry rows_geometry(const kernel& planned, const workload& work, const gpu_limits& gpu) {
  const std::int64_t threads = planned.shape.threads;
  const std::int64_t bytes = planned.on_gpu().run_bytes(planned.shape.run);
  const std::int64_t piece_runs = work.piece / planned.shape.run;

  // Fewer threads than this on a row would put neighbouring rows on the same banks.
  std::int64_t team = std::min<std::int64_t>(piece_runs & -piece_runs, 8);
  // The tile is rounded up to a whole run for each thread, which the room must allow for.
  const std::int64_t budget = std::min(std::int64_t{36} * 1024, room_for(planned, gpu) - threads * bytes);
  while (team < threads &&
         (work.piece < work.width ||
          threads / team * piece_runs * std::max<std::int64_t>(bytes, 4 * planned.shape.run) > budget))
    team *= 2;

  const std::int64_t pieces = work.size / work.width * divide_up(work.width, work.piece);
  geometry made{checked_blocks(divide_up(pieces, threads / team)),
                static_cast<std::uint32_t>(divide_up(piece_runs, team) | 1), static_cast<std::uint32_t>(team)};
  made.parked_bytes = divide_up(threads / team * piece_runs, threads) * threads * bytes;
  return made;
}

}  // namespace

std::uint32_t checked_blocks(std::int64_t blocks) {
  if (blocks > most_blocks) throw error("a kernel needs more than 2^31 blocks. Work on less at a time.");
  return std::max<std::int64_t>(blocks, 1);
}

geometry geometry_of(const kernel& planned, const workload& work, const gpu_limits& gpu) {
  if (planned.form == skeleton::chain) return chain_geometry(planned, work, gpu);
  if (planned.form == skeleton::rows) return rows_geometry(planned, work, gpu);
  if (planned.form == skeleton::blocks)
    return {.blocks = checked_blocks(work.size / work.threads),
            .parked_bytes = static_cast<std::uint32_t>(work.shared_bytes)};
  const tile_shape& shape = planned.shape;
  const std::int64_t most = shape.blocks_per_processor > 0 ? gpu.processors * shape.blocks_per_processor : most_blocks;
  return {static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(divide_up(work.size, std::int64_t{shape.threads} * shape.run * shape.runs), 1, most))};
}

std::int64_t most_parked_bytes(const kernel& planned, const gpu_limits& gpu) {
  if (planned.form == skeleton::rows) return std::min<std::int64_t>(max_row_bytes, room_for(planned, gpu));
  const std::int64_t bytes = least_tile_bytes(planned);
  return bytes * most_runs_in_chain(planned, bytes, gpu);
}

std::int64_t static_shared_bytes(const kernel& planned) {
  // A fold has a total for each of 8 warps, and a scan one more. Flags and padding add at most 16 bytes to each.
  std::int64_t bytes = 256;  // The tile's ticket, the barriers of bulk copies, and the alignment of what follows.
  for (const fold& each : planned.folds) bytes += each.used ? (each.scans ? 9 : 8) * (each.element->size + 16) : 0;
  return bytes;
}

}  // namespace fuselage::detail::fusion
