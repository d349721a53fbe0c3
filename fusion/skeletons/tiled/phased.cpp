#include "fusion/skeletons/tiled/phased.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {

std::uint32_t carry_words_of(const kernel& lowered) {
  std::uint32_t words = 0;
  for (const fold& each : lowered.folds) words += each.used && each.scans ? (each.element->size + 3) / 4 : 0;
  return words;
}

std::vector<const section*> phased_kernel::item_sections() const {
  std::vector<const section*> all;
  for (const phase& each : phases_.phases) all.push_back(&each.body);
  return all;
}

void phased_kernel::divide_into_phases(std::uint32_t most_item_bytes) {
  phases_ = shared_phases(code(), most_item_bytes, /*stages=*/on().is_gpu());
  keeps_values_ = !phases_.phases.empty();
  if (!keeps_values_) phases_ = direct_phases(code());
}

void phased_kernel::choose_run(std::uint32_t most_run) {
  std::uint32_t widest = std::max(widest_access(), 1U);
  for (const phasing::array& each : phases_.arrays) widest = std::max(widest, size_of(each.of));
  const std::uint32_t weight = item_weight(false);
  run_ = std::min(longest_run(widest), most_run);
  while (run_ > 1 && (phases_.run_bytes(run_) > max_run_bytes || run_ * weight > max_unrolled_weight)) run_ /= 2;
}

void phased_kernel::choose_batch() {
  std::uint32_t bytes_read = 0;
  for (const tile_access& each : code().accesses)
    bytes_read += is_prefetched(each) ? code().arguments[each.buffer].element->size : 0;

  // Staged inputs are at hand, so few loads need be in flight.
  const bool stages = std::any_of(phases_.arrays.begin(), phases_.arrays.end(),
                                  [](const phasing::array& each) { return each.staged != none; });
  runs_ = std::bit_floor(
      std::clamp(2 * packets_in_flight * packet_bytes / std::max(bytes_read * run_, 1U), 1U, stages ? 2U : 4U));
  while (runs_ > 1 && run_ * runs_ * weight_of(phases_.phases[0].body) > max_unrolled_weight) runs_ /= 2;

  // A block waits long on its look-backs, so others must be there to work meanwhile, unless that would spill.
  const bool is_light = phases_.run_bytes(run_) < 2 * packet_bytes &&
                        run_ * item_weight(false) <= max_unrolled_weight / 2 &&
                        carry_words_of(code()) * 4 + partial_bytes_ <= 2 * packet_bytes;
  resident_blocks = resident_at_most(is_light ? 4 : 2, block_threads, on());

  if (on().has_bulk_copies) prefetch_items_ = on().prefetch_bytes() / std::max(bytes_read, 1U);
}

bool phased_kernel::is_prefetched(const tile_access& access) const {
  return keeps_values_ && access.used && !access.written && access.is_in_sequence();
}

// A fold has a total for each of 8 warps, and a scan one for each block of its cluster. Flags and padding add at most
// 16 bytes to each.
std::int64_t phased_kernel::static_shared_bytes() const {
  std::int64_t bytes = 256;  // The tile's ticket, the barriers of bulk copies, and the alignment of what follows.
  for (const fold& each : code().folds)
    bytes += each.used ? (each.scans ? 8 + cluster_blocks : 8) * (each.element->size + 16) : 0;
  return bytes;
}

std::int64_t phased_kernel::room_on_target() const {
  return std::max<std::int64_t>(room_on({0, on().block_shared_bytes}), 0);
}

// The driver keeps up to 1 KiB of a processor's for itself.
std::int64_t phased_kernel::room_on(const machine& device) const {
  return device.shared_bytes - 1024 - static_shared_bytes();
}

tiled_kernel::fold_form phased_kernel::form_of(const fold& folded) const {
  if (!folded.scans) {
    fold_form plain = plain_reduction(folded);
    // A GPU's thread has few items, all neighbours, and threads join in a tree. A lane's items are neighbours too.
    if (on().is_gpu()) return {.maker = "fold_by_thread", .part = plain.part};
    if (!in_lanes_) return plain;
    return {.maker = "fold_any_order", .takes_merge = true, .is_blocked = plain.is_blocked, .part = plain.part};
  }
  const std::string restarts = fmt::format(", /*Restarts=*/{}", folded.restarts);
  if (folded.is_inexact() && !on().is_gpu() && !in_lanes_)
    return {.maker = "scan_in_blocks", .flags = restarts, .part = "tiled/device/blocked_scan.hpp"};
  return {.maker = in_lanes_ ? "scan_in_lanes" : "scan_with",
          .flags = folded.is_inexact() ? restarts + ", /*Inexact=*/true"
                   : folded.restarts   ? restarts
                                       : ""};
}

std::string phased_kernel::load_of(const listing& out, const tile_access& access) const {
  for (std::size_t i = 0; i < phases_.arrays.size(); ++i) {
    if (phases_.arrays[i].staged == none) continue;
    const tile_access& staged = code().accesses[phases_.arrays[i].staged];
    if (&staged == &access) return fmt::format("load(saved{})", i);
    if (access.beside != 0 && access.buffer == staged.buffer && staged.start == none)
      return fmt::format("template load_beside<{}>(saved{}, grid.size)", access.beside, i);
  }
  return tiled_kernel::load_of(out, access);
}

// The CPU's lanes need arrays transposed, and all else needs them as they were.
void phased_kernel::transpose(listing& out, transposed_arrays& state, const std::set<std::uint32_t>& arrays,
                              bool wanted) const {
  for (const auto i : arrays) {
    if (std::exchange(state[phases_.arrays[i].place], wanted) != wanted && in_lanes_)
      out.line(fmt::format("grid.transpose(saved{});", i));
  }
}

void phased_kernel::print_arrays(listing& out) const {
  for (const bool arrives_later : {false, true}) {
    for (std::uint32_t number = 0; number < phases_.arrays.size(); ++number) {
      const phasing::array& each = phases_.arrays[number];
      if (each.arrives_later != arrives_later) continue;
      // An array that takes over the memory of a staged input has its layout.
      const std::uint32_t input = phases_.arrays[each.place].staged;
      const bool is_reversed = input != none && code().accesses[input].reversed;
      const std::string call = each.staged != none ? fmt::format("stage{}({}, ",
                                                                 is_reversed      ? "_reversed"
                                                                 : stages_skewed_ ? fmt::format("_skewed<{}>", number)
                                                                                  : "",
                                                                 address_of(out, code().accesses[input]))
                               : each.is_flags
                                   ? "flag_array("
                                   : fmt::format("array<{}{}>(", spelling_of(each.of), is_reversed ? ", -1" : "");
      out.line(fmt::format("const auto saved{} = grid.{}{}{});", number, call, phases_.run_bytes(run_, each.place),
                           arrives_later ? ", true" : ""));
    }
  }
  for (const tile_access& each : code().accesses) {
    if (prefetch_items_ > 0 && is_prefetched(each))
      out.line(
          fmt::format("grid.prefetch{}({}, {});", each.reversed ? "<-1>" : "", address_of(out, each), prefetch_items_));
  }
}

void phased_kernel::print_phase(listing& out, transposed_arrays& state, const phase& each) const {
  const auto print_tallies = [&] {
    for (const auto& [ranks, flags] : each.tallies) {
      transpose(out, state, {flags}, false);
      out.line(fmt::format("grid.tally({}, saved{});", out.names.folds[ranks], flags));
    }
  };
  if (!on().is_gpu()) print_tallies();  // Before the pass transposes their flags.
  for (const auto i : slots_of(each.body, op::feed)) out.line(out.names.folds[i] + ".rewind();");
  transpose(out, state, slots_of(each.body, op::load_shared), each.in_order);
  for (const auto i : slots_of(each.body, op::store_shared)) state[phases_.arrays[i].place] = each.in_order;
  const bool is_by_thread = each.in_order && (on().is_gpu() || in_lanes_);
  if (!each.body.empty())
    print_pass(out, each.body, !is_by_thread ? "each_tile(" : is_striped_ ? "each_stripe(" : "each_run(");
  if (on().is_gpu()) print_tallies();
  std::vector<std::string> carried;
  std::vector<std::string> large;
  for (const std::uint32_t i : each.carried)
    (is_too_large_for_registers(code().folds[i], on()) ? large : carried).push_back(out.names.folds[i]);
  if (!carried.empty()) out.line(fmt::format("grid.carry({});", fmt::join(carried, ", ")));
  for (const std::string& name : large) {
    out.parts.insert(large_carry_part_);
    out.line(fmt::format("fl::carry_large(grid, {});", name));
  }
}

void phased_kernel::print_ordered_phases(listing& out, transposed_arrays& state) const {
  if (takes_turns_) out.open("do");
  std::vector<std::string> scans;
  for (const phase& each : phases_.phases) {
    if (each.in_order) print_phase(out, state, each);
    for (const std::uint32_t i : each.carried) scans.push_back(out.names.folds[i]);
  }
  if (!code().per_chunk.empty()) {
    out.open("grid.each_chunk([&](i64 i, i64 chunk)");
    print_section(out, code().per_chunk);
    out.close("});");
  }
  if (takes_turns_) out.close(fmt::format("}} while (grid.next_turn({}));", fmt::join(scans, ", ")));
}

void phased_kernel::print_compacted_store(listing& out, transposed_arrays& state, const compacted_store& each) const {
  const std::set<std::uint32_t> kept = slots_of(each.kept, op::load_shared);
  const std::set<std::uint32_t> dropped = slots_of(each.dropped, op::load_shared);
  for (const auto& arrays : {kept, dropped, {each.flags}}) transpose(out, state, arrays, false);
  const auto print_stores = [&](const std::string& heading, const section& stores) {
    out.open(heading + "[&](int item, i64 i)");
    for (const auto i : slots_of(stores, op::load_shared))
      out.line(fmt::format("const auto& saved{0}_items = saved{0};", i));
    print_section(out, stores);
  };
  const std::string ranks = fmt::format("{}, saved{}, ", out.names.folds[each.ranks], each.flags);
  if (each.moves_items) {
    print_stores("grid.store_compacted(" + ranks, each.kept);
    return out.close(fmt::format("}}, saved{});", fmt::join(kept, ", saved")));
  }
  print_stores("grid.store_partitioned(" + ranks, each.kept);
  out.close("},");
  print_stores("", each.dropped);
  out.close("});");
}

std::vector<std::string> phased_kernel::print_phases(listing& out) const {
  print_domains(out);
  std::vector<std::string> reductions = print_folds(out);
  print_arrays(out);
  transposed_arrays state;
  // A block has one tile, and a task of the CPU may have many.
  out.open(on().is_gpu() ? "if (grid.next())" : "while (grid.next())");
  // The phases that go in order may have one before them that produces, and one after them that stores.
  const std::vector<phase>& all = phases_.phases;
  const bool produces = !all.empty() && !all.front().in_order;
  if (produces) print_phase(out, state, all.front());
  if (phases_.has_later_copies()) {
    if (const auto [ranks, flags] = phases_.early_tally; ranks != none) {
      out.line(fmt::format("grid.tally({}, saved{});", out.names.folds[ranks], flags));
      out.line(fmt::format("grid.publish_early({});", out.names.folds[ranks]));
    }
    out.line("grid.await_later_copies();");
  }
  print_ordered_phases(out, state);
  if (all.size() > 1 && !all.back().in_order) print_phase(out, state, all.back());
  for (const compacted_store& each : phases_.compacted_stores) print_compacted_store(out, state, each);
  out.close();
  return reductions;
}

}  // namespace fuselage::detail::fusion
