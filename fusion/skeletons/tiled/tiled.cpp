#include "fusion/skeletons/tiled/tiled.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fusion/skeletons/tiled/device/partial.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

bool is_large(const listing& out, const fold& folded) { return is_too_large_for_registers(folded, out.tuned.on()); }

/// The type in which a fold keeps its element.
std::string state_of(const listing& out, const fold& folded) {
  const std::string element = out.names.type_of(folded.element);
  return is_large(out, folded) ? fmt::format("fl::large<{}>", element) : element;
}

void print_operator(listing& out, const std::string& name, const fold& folded, const section& body) {
  out.open(fmt::format("const auto {0} = [&](const {1}& a, const {1}& b){2} -> {3}", name,
                       out.names.type_of(folded.element), is_large(out, folded) ? " __attribute__((noinline))" : "",
                       state_of(out, folded)));
  print_section(out, body, folded.element, folded.element);
  out.close("};");
}

/// The form of a tile's `load` or `store` that serves an access.
std::string member_for(const char* name, const tile_access& access) {
  return access.aligned ? name : fmt::format("template {}<false{}>", name, access.reversed ? ", -1" : "");
}

bool stores_anywhere(const section& part) {
  return std::any_of(part.statements.begin(), part.statements.end(), [](const statement& s) {
    return (writes_table(s.code) && s.bits != 0) || s.code == op::kept_call;
  });
}

/// The start of the call that loads or stores through a view's index map.
std::string mapped_call(listing& out, const char* name, std::uint32_t slot) {
  const tile_access& access = out.printed.accesses[slot];
  const std::uint32_t across = out.printed.views[access.view].across;
  const std::string operands = fmt::format("tile, {}, view{}", out.names.arguments[access.buffer], access.view);
  if (across == none) {
    out.parts.insert(out.is_cuda ? "tiled/device/views.cuh" : "tiled/device/views.hpp");
    return fmt::format("fl::{}_mapped({}", name, operands);
  }
  return out.is_cuda ? fmt::format("fl::{}_transposed<{}>({}", name, across, operands)
                     : fmt::format("grid.{}_transposed<{}, {}>({}", name, across, slot, operands);
}

}  // namespace

bool has_independent_items(const kernel& lowered) {
  return !stores_anywhere(lowered.body) &&
         std::none_of(lowered.folds.begin(), lowered.folds.end(),
                      [](const fold& each) { return each.used && stores_anywhere(each.combine); });
}

bool is_too_large_for_registers(const fold& folded, const target& on) {
  return on.is_gpu() && folded.element->size > parts::most_register_bytes;
}

std::uint32_t partial_bytes_of(const kernel& lowered) {
  std::uint32_t bytes = 0;
  for (const fold& each : lowered.folds)
    bytes += each.used && !each.scans ? parts::partial_bytes(each.element->size) : 0;
  return bytes;
}

void add_tile_arguments(kernel_context& context, kernel& made) {
  run_over(context, context.domain, made);
  if (partial_bytes_of(made) > 0) context.arguments.require(argument::role::scratch);
}

std::set<std::uint32_t> slots_of(const section& part, op what) {
  std::set<std::uint32_t> slots;
  for (const statement& s : part.statements) {
    if (s.code == what) slots.insert(s.slot);
  }
  return slots;
}

tiled_kernel::fold_form tiled_kernel::plain_reduction(const fold& reduction) const {
  return {.maker = reduction.in_order() ? "fold_in_order" : "fold_any_order",
          .takes_merge = !reduction.in_order(),
          .is_blocked = reduction.is_inexact(),
          .ends_tiles = reduction.is_inexact(),
          .part = on().is_gpu() ? "tiled/device/fold.cuh" : "tiled/device/fold.hpp"};
}

std::uint32_t tiled_kernel::longest_run(std::uint32_t widest_bytes) const {
  std::uint32_t run = std::bit_floor(std::max(packet_bytes / widest_bytes, 1U));
  // A shorter run is better than one that cannot move as a packet.
  for (const view_map& each : code().views) run = each.used && each.run > 1 ? std::min(run, each.run) : run;
  return within_stencil_rows(run);
}

std::uint32_t tiled_kernel::widest_access() const {
  std::uint32_t widest = 0;
  for (const tile_access& each : code().accesses) {
    if (each.used) widest = std::max(widest, code().arguments[each.buffer].element->size);
  }
  return widest;
}

std::uint32_t tiled_kernel::within_stencil_rows(std::uint32_t run) const {
  for (const tile_access& each : code().accesses) {
    if (each.used && each.stencil != none) run = std::min<std::uint32_t>(run, code().stencils[each.stencil].form.run);
  }
  return run;
}

std::uint32_t tiled_kernel::item_weight(bool fast_math) const {
  std::uint32_t weight = weight_of(code().body, fast_math);
  for (const fold& each : code().folds) weight += each.used ? weight_of(each.combine) : 0;
  return weight;
}

std::int64_t tiled_kernel::even_task_items(std::int64_t items) {
  constexpr std::int64_t most_tasks = 1024;
  return (items / (least_task_items * most_tasks) + 1) * least_task_items;
}

std::size_t tiled_kernel::scratch_bytes(std::uint32_t blocks) const {
  return partial_bytes_ == 0 ? 0 : parts::scratch_header_bytes + std::size_t{blocks} * partial_bytes_;
}

launch_plan tiled_kernel::tasks_for(const workload& work, std::int64_t items_per_task) const {
  const std::uint32_t tasks = checked_blocks(divide_up(work.items, items_per_task));
  launch_plan made;
  made.launches.push_back(
      {.blocks = tasks, .items = work.items, .items_per_task = items_per_task, .is_uneven = is_uneven_});
  made.partial_bytes = scratch_bytes(tasks);
  return made;
}

std::string tiled_kernel::address_of(const listing& out, const tile_access& access) {
  return out.names.arguments[access.buffer] + (access.start == none ? "" : " + " + out.names.arguments[access.start]);
}

std::string tiled_kernel::tile_text() const { return fmt::format("{}, {}, {}", block_threads, run_, runs_); }

std::string tiled_kernel::load_of(const listing& out, const tile_access& access) const {
  const std::string address = address_of(out, access);
  if (access.beside != 0)
    return fmt::format("template load_beside<{}, {}>({}, grid.size)", access.aligned, access.beside, address);
  return fmt::format("{}({})", member_for("load", access), address);
}

std::vector<std::string> tiled_kernel::print_folds(listing& out) const {
  std::vector<std::string> reductions;
  for (std::size_t i = 0; i < code().folds.size(); ++i) {
    const fold& folded = code().folds[i];
    if (!folded.used) continue;
    const std::string& name = out.names.folds[i];
    const fold_form form = form_of(folded);
    if (form.part != nullptr) out.parts.insert(form.part);
    if (!folded.scans) reductions.push_back(name);

    std::string operators = name + "_op";
    print_operator(out, operators, folded, folded.combine);
    if (form.takes_merge) {
      const bool differs = !folded.in_order() && folded.merge.statements != folded.combine.statements;
      if (differs) print_operator(out, name + "_merge", folded, folded.merge);
      operators += fmt::format(", {}_{}", name, differs ? "merge" : "op");
    }
    const std::string made = fmt::format("fl::{}<{}{}>({}{})", form.maker, state_of(out, folded), form.flags,
                                         form.takes_grid ? "grid, " : "", operators);
    out.line(fmt::format("auto {} = {};", name, form.is_blocked ? fmt::format("fl::blocked(grid, {})", made) : made));
  }
  return reductions;
}

void tiled_kernel::print_pass(listing& out, const section& body, const std::string& call) const {
  ensure(within_stencil_rows(run_) == run_, "a thread's run crosses the rows of a stencil");
  const std::vector<std::string>& names = out.names.accesses;
  const std::vector<tile_access>& accesses = code().accesses;
  out.open(fmt::format("grid.{}[&](auto tile)", call));
  for (const auto i : slots_of(body, op::load_tile)) {
    const std::uint32_t stencil = accesses[i].stencil;
    if (stencil == none || !out.visited.insert(stencil).second) continue;
    out.parts.insert(on().is_gpu() ? "tiled/device/taps.cuh" : "tiled/device/taps.hpp");
    out.open(fmt::format("fl::visit(domain{0}, tile, [&](auto taps{0})", stencil));
  }
  for (const auto i : slots_of(body, op::load_tile)) {
    const tile_access& from = accesses[i];
    if (from.view != none) {
      out.line(fmt::format("const auto {} = {});", names[i], mapped_call(out, "load", i)));
      continue;
    }
    out.line(from.stencil == none ? fmt::format("const auto {} = tile.{};", names[i], load_of(out, from))
                                  : fmt::format("const auto {} = taps{}.{}({}, {});", names[i], from.stencil,
                                                from.aligned ? "load" : "template load<false>", address_of(out, from),
                                                offset_text(from.tap)));
  }
  for (const auto i : slots_of(body, op::load_shared))
    out.line(fmt::format("const auto saved{0}_items = tile.load(saved{0});", i));
  for (const auto i : slots_of(body, op::store_tile))
    out.line(fmt::format("auto {} = tile.blank({});", names[i], address_of(out, accesses[i])));
  for (const auto i : slots_of(body, op::store_shared))
    out.line(fmt::format("auto saved{0}_results = tile.blank(saved{0});", i));
  out.open("tile.each([&](int item, i64 i)");
  print_section(out, body);
  out.close("});");
  for (const auto i : slots_of(body, op::store_tile)) {
    const tile_access& to = accesses[i];
    out.line(to.view != none ? fmt::format("{}, {});", mapped_call(out, "store", i), names[i])
                             : fmt::format("tile.{}({}, {});", member_for("store", to), address_of(out, to), names[i]));
  }
  for (const auto i : slots_of(body, op::store_shared))
    out.line(fmt::format("tile.store(saved{0}, saved{0}_results);", i));
  for (; !out.visited.empty(); out.visited.erase(out.visited.begin())) out.close("});");
  for (const auto i : slots_of(body, op::accumulate)) {
    if (form_of(code().folds[i]).ends_tiles) out.line(out.names.folds[i] + ".end_tile();");
  }
  out.close("});");
}

void tiled_kernel::print_epilogue(listing& out, const std::vector<std::string>& reductions, const char* finish,
                                  const char* is_chosen) const {
  if (code().epilogue.empty()) return;
  if (!reductions.empty()) {
    out.line(fmt::format("if (!fl::{}(grid, {}, {})) return;", finish, out.name_of(argument::role::scratch),
                         fmt::join(reductions, ", ")));
  } else if (code().size != none) {
    out.line(fmt::format("if (!grid.{}()) return;", is_chosen));
  }
  print_section(out, code().epilogue);
}

}  // namespace fuselage::detail::fusion
