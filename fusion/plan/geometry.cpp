#include "fusion/plan/geometry.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fuselage/error.hpp>
#include <limits>

namespace fuselage::detail::fusion {
namespace {

std::int64_t tune(const char* name, std::int64_t usual) {
  const char* v = std::getenv(name);
  return v ? std::atoi(v) : usual;
}  // TUNE

constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t carry_header_bytes = 128;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
std::int64_t odd_below(std::int64_t runs) { return std::max<std::int64_t>((runs - 1) | 1, 1); }

std::uint32_t checked_blocks(std::int64_t blocks) {
  if (blocks > most_blocks) throw error("a scan or filter needs more than 2^31 blocks. Work on less at a time.");
  return std::max<std::int64_t>(blocks, 1);
}

/// A look-back stalls a block, so a processor needs three of them; beyond that, larger tiles mean fewer stalls.
std::int64_t chain_budget(const gpu_limits& gpu) { return gpu.shared_bytes / tune("T_BLOCKS", 2) - 2048; }

geometry chain_geometry(const kernel& planned, const workload& work, const gpu_limits& gpu) {
  const std::int64_t run_items = std::int64_t{planned.shape.threads} * planned.shape.run;
  const std::int64_t bytes = std::int64_t{planned.shape.threads} * planned.on_gpu().run_bytes(planned.shape.run);
  const std::int64_t most_runs =
      planned.parks() ? std::min<std::int64_t>(chain_budget(gpu) / std::max<std::int64_t>(bytes, 1), tune("T_RUNS", 13))
                      : 5;

  // A short input takes one block, which needs no look-back. A longer one is spread over all the processors.
  const std::int64_t all_runs = divide_up(work.size, run_items);
  const std::int64_t runs = odd_below(
      std::min(all_runs <= 5 ? all_runs | 1 : all_runs / (tune("T_WAVES", 3) * gpu.processors) + 1 + tune("T_MIN", 1),
               most_runs));
  geometry made{checked_blocks(divide_up(all_runs, runs)), static_cast<std::uint32_t>(runs)};
  made.parked_bytes = runs * bytes;
  if (made.blocks == 1) return made;

  // A slot takes eight bytes for each four. Beside one for each tile, there are some for groups of tiles.
  const std::size_t slots = made.blocks + made.blocks / 32 + std::size_t{1};
  made.partials_at = carry_header_bytes + slots * planned.carry_words * 8 * 32;  // TUNE
  made.carry_bytes = made.partials_at + slots * planned.partial_bytes * 2 * 32;
  return made;
}

geometry rows_geometry(const kernel& planned, const workload& work) {
  const std::int64_t threads = planned.shape.threads;
  const std::int64_t bytes = planned.on_gpu().run_bytes(planned.shape.run);
  const std::int64_t piece_runs = work.piece / planned.shape.run;

  // Fewer threads than this on a row would put neighbouring rows on the same banks.
  std::int64_t team = std::min<std::int64_t>(piece_runs & -piece_runs, 8);
  const std::int64_t budget = tune("T_ROWS", 36) * 1024;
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

geometry geometry_of(const kernel& planned, const workload& work, const gpu_limits& gpu) {
  if (planned.form == skeleton::chain) return chain_geometry(planned, work, gpu);
  if (planned.form == skeleton::rows) return rows_geometry(planned, work);
  const tile_shape& shape = planned.shape;
  const std::int64_t most = shape.blocks_per_processor > 0 ? gpu.processors * shape.blocks_per_processor : most_blocks;
  return {static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(divide_up(work.size, std::int64_t{shape.threads} * shape.run * shape.runs), 1, most))};
}

std::uint32_t most_parked_bytes(const gpu_limits& gpu) {
  return std::max<std::int64_t>(chain_budget(gpu), max_row_bytes);
}

}  // namespace fuselage::detail::fusion
