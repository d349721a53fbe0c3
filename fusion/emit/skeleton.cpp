#include "fusion/emit/skeleton.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// The slots that a section's statements of one kind refer to.
std::set<std::uint32_t> slots_of(const section& part, op what) {
  std::set<std::uint32_t> slots;
  for (const statement& s : part.statements) {
    if (s.code == what) slots.insert(s.slot);
  }
  return slots;
}

class skeleton_printer {
 public:
  explicit skeleton_printer(listing& out)
      : out_(out),
        kernel_(out.printed),
        on_gpu_(out.dialect == language::cuda),
        steps_(on_gpu_ ? kernel_.on_gpu() : kernel_.on_cpu()) {}

  void print() {
    if (kernel_.size != none) print_grid();
    print_lattices(out_);
    std::vector<std::string> reductions;
    for (std::size_t i = 0; i < kernel_.folds.size(); ++i) {
      if (!kernel_.folds[i].used) continue;
      print_fold(kernel_.folds[i], out_.names.folds[i]);
      if (!kernel_.folds[i].scans) reductions.push_back(out_.names.folds[i]);
    }
    if (kernel_.form != skeleton::tiles) {
      print_phases();
    } else if (kernel_.size != none) {
      print_pass(kernel_.body, first_call());
    }
    if (!kernel_.has_epilogue) return;
    if (!reductions.empty()) {
      const bool by_slots = on_gpu_ && kernel_.form == skeleton::chain;
      if (by_slots) out_.parts.insert("cuda/chain_fold.cuh");
      out_.line(fmt::format("if (!fl::{}(grid, {}, {})) return;", by_slots ? "finish_chain" : "finish",
                            argument(kernel_.scratch), fmt::join(reductions, ", ")));
    } else if (kernel_.size != none) {
      out_.line(kernel_.form == skeleton::tiles ? "if (!grid.is_first()) return;" : "if (!grid.is_last()) return;");
    }
    print_section(out_, kernel_.epilogue);
  }

 private:
  const std::string& argument(argument_id id) const { return out_.names.arguments[id]; }
  void needs(const char* on_gpu, const char* on_cpu) { out_.parts.insert(on_gpu_ ? on_gpu : on_cpu); }

  void print_grid() {
    const tile_shape& shape = kernel_.shape;
    const std::string size = kernel_.count != none ? "*" + argument(kernel_.count) : argument(kernel_.size);
    const std::string figures = fmt::format("{}, {}, {}", shape.threads, shape.run, shape.runs);
    if (kernel_.form == skeleton::tiles) {
      needs("cuda/grid.cuh", "cpu/grid.hpp");
      out_.line(
          on_gpu_
              ? fmt::format("const fl::grid<{}{}> grid{{{}}};", figures, kernel_.in_order ? ", true" : "", size)
              : fmt::format("const fl::grid<{}> grid{{task, {}}};", kernel_.independent && !kernel_.in_order, size));
    } else if (kernel_.form == skeleton::chain) {
      needs("cuda/chain.cuh", out_.in_lanes() ? "cpu/lane_chain.hpp" : "cpu/chain.hpp");
      out_.line(on_gpu_ ? fmt::format("fl::chain<{}> grid({}, {}, {});", figures, size, argument(kernel_.runs),
                                      argument(kernel_.carries))
                        : fmt::format("fl::{} grid(task, {}, {});", out_.in_lanes() ? "lane_chain" : "chain", size,
                                      argument(kernel_.carries)));
    } else {
      needs("cuda/rows.cuh", "cpu/rows.hpp");
      const std::string rows = fmt::format("{}, {}, {}", size, argument(kernel_.width), argument(kernel_.piece));
      out_.line(on_gpu_ ? fmt::format("fl::rows<{}> grid({}, {}, {});", figures, rows, argument(kernel_.team),
                                      argument(kernel_.runs))
                        : fmt::format("fl::rows grid(task, {});", rows));
    }
  }

  void print_operator(const std::string& name, const fold& folded, const section& body) {
    out_.open(fmt::format("const auto {0} = [&](const {1}& a, const {1}& b) -> {1}", name,
                          out_.names.type_of(folded.element)));
    print_section(out_, body, folded.element, folded.element);
    out_.close("};");
  }

  void print_fold(const fold& folded, const std::string& name) {
    const std::string element = out_.names.type_of(folded.element);
    const std::string combine = name + "_op";
    print_operator(combine, folded, folded.combine);
    if (folded.scans) return out_.line(fmt::format("auto {} = fl::{}({});", name, scan_maker(folded), combine));
    needs("cuda/fold.cuh", "cpu/fold.hpp");
    std::string made;
    if (on_gpu_ && kernel_.form != skeleton::tiles) {
      made = fmt::format("fl::fold_by_thread<{}>({})", element, combine);
    } else if (folded.in_order() && !out_.in_lanes()) {
      made = fmt::format("fl::fold_in_order<{}>({})", element, combine);
    } else {  // Lanes suit an ordered fold too: a lane's items are neighbours, and lanes are joined in order.
      const bool differs = !folded.in_order() && folded.merge.statements != folded.combine.statements;
      if (differs) print_operator(name + "_merge", folded, folded.merge);
      made = fmt::format("fl::fold_any_order<{}>({}, {})", element, combine, differs ? name + "_merge" : combine);
    }
    out_.line(
        fmt::format("auto {} = {};", name, is_blocked(folded) ? fmt::format("fl::blocked(grid, {})", made) : made));
  }

  std::string scan_maker(const fold& scan) {
    const std::string element = out_.names.type_of(scan.element);
    if (scan.is_inexact() && !on_gpu_ && !out_.in_lanes()) {
      out_.parts.insert("cpu/blocked_scan.hpp");
      return fmt::format("scan_in_blocks<{}, /*Restarts=*/{}>", element, scan.restarts);
    }
    const std::string flags = scan.is_inexact() ? fmt::format(", /*Restarts=*/{}, /*Inexact=*/true", scan.restarts)
                              : scan.restarts   ? ", /*Restarts=*/true"
                                                : "";
    return fmt::format("{}<{}{}>", out_.in_lanes() ? "scan_in_lanes" : "scan_with", element, flags);
  }

  /// With phases, a GPU's thread has few items, and threads join in a tree.
  bool is_blocked(const fold& reduction) const {
    return reduction.is_inexact() && (!on_gpu_ || kernel_.form == skeleton::tiles);
  }

  /// The call that goes over the tiles of a kernel with no phases.
  std::string first_call() const {
    if (kernel_.stopper == none) return "each_tile(";
    const fold& search = kernel_.folds[kernel_.stopper];
    return fmt::format("each_tile_until({}, {}, {}, ", out_.names.folds[kernel_.stopper],
                       constant_text(search.element->fields[0].of, search.idle.value_or(0)), argument(kernel_.scratch));
  }

  std::string address_of(const stream& each) const {
    return argument(each.buffer) + (each.start == none ? "" : " + " + argument(each.start));
  }

  std::string load_of(const stream& each) const {
    if (each.lattice == none) return "tile." + tile_load_of(each);
    return fmt::format("taps{}.{}({}, {})", each.lattice, each.aligned ? "load" : "template load<false>",
                       address_of(each), offset_text(each.tap));
  }

  std::string tile_load_of(const stream& each) const {
    for (std::size_t i = 0; i < steps_.arrays.size(); ++i) {
      if (steps_.arrays[i].staged == none) continue;
      const stream& staged = kernel_.streams[steps_.arrays[i].staged];
      if (&staged == &each) return fmt::format("load(parked{})", i);
      if (each.beside != 0 && each.buffer == staged.buffer && staged.start == none)
        return fmt::format("template load_beside<{}>(parked{}, grid.size)", each.beside, i);
    }
    if (each.beside != 0)
      return fmt::format("template load_beside<{}, {}>({}, grid.size)", each.aligned, each.beside, address_of(each));
    return fmt::format("{}({})",
                       each.aligned    ? "load"
                       : each.reversed ? "template load<false, -1>"
                                       : "template load<false>",
                       address_of(each));
  }

  void print_pass(const section& body, const std::string& call) {
    const std::vector<std::string>& names = out_.names.streams;
    out_.open(fmt::format("grid.{}[&](auto tile)", call));
    for (const auto i : slots_of(body, op::load_stream)) {
      const std::uint32_t lattice = kernel_.streams[i].lattice;
      if (lattice == none || !out_.visited.insert(lattice).second) continue;
      needs("cuda/taps.cuh", "cpu/taps.hpp");
      out_.open(fmt::format("fl::visit(lattice{0}, tile, [&](auto taps{0})", lattice));
    }
    for (const auto i : slots_of(body, op::load_stream))
      out_.line(fmt::format("const auto {} = {};", names[i], load_of(kernel_.streams[i])));
    for (const auto i : slots_of(body, op::unpark))
      out_.line(fmt::format("const auto parked{0}_items = tile.load(parked{0});", i));
    for (const auto i : slots_of(body, op::store_stream))
      out_.line(fmt::format("auto {} = tile.blank({});", names[i], address_of(kernel_.streams[i])));
    for (const auto i : slots_of(body, op::park))
      out_.line(fmt::format("auto parked{0}_results = tile.blank(parked{0});", i));
    out_.open("tile.each([&](int item, i64 i)");
    print_section(out_, body);
    out_.close("});");
    for (const auto i : slots_of(body, op::store_stream)) {
      out_.line(fmt::format("tile.{}({}, {});", kernel_.streams[i].aligned ? "store" : "template store<false>",
                            address_of(kernel_.streams[i]), names[i]));
    }
    for (const auto i : slots_of(body, op::park))
      out_.line(fmt::format("tile.store(parked{0}, parked{0}_results);", i));
    for (; !out_.visited.empty(); out_.visited.erase(out_.visited.begin())) out_.close("});");
    for (const auto i : slots_of(body, op::accumulate)) {
      const fold& reduction = kernel_.folds[i];
      if ((kernel_.form == skeleton::tiles && reduction.in_order()) || (is_blocked(reduction) && !out_.in_lanes()))
        out_.line(out_.names.folds[i] + ".end_tile();");
    }
    out_.close("});");
  }

  /// The CPU's lanes need arrays transposed, and all else needs them as they were.
  void transpose_for(const std::set<std::uint32_t>& read, const std::set<std::uint32_t>& written, bool in_order) {
    if (!out_.in_lanes()) return;
    for (const auto i : read) {
      if (std::exchange(transposed_[steps_.arrays[i].place], in_order) != in_order)
        out_.line(fmt::format("grid.transpose(parked{});", i));
    }
    for (const auto i : written) transposed_[steps_.arrays[i].place] = in_order;
  }

  void print_tallies(const phase& each) {
    for (const auto& [ranks, flags] : each.tallies) {
      transpose_for({flags}, {}, false);
      out_.line(fmt::format("grid.tally({}, parked{});", out_.names.folds[ranks], flags));
    }
  }

  void print_phase(const phase& each) {
    if (!on_gpu_) print_tallies(each);  // Before the pass transposes their flags.
    for (const auto i : slots_of(each.body, op::feed)) out_.line(out_.names.folds[i] + ".rewind();");
    transpose_for(slots_of(each.body, op::unpark), slots_of(each.body, op::park), each.in_order);
    const bool by_stretches = each.in_order && (on_gpu_ || out_.in_lanes());
    if (!each.body.empty())
      print_pass(each.body, !by_stretches ? "each_tile(" : kernel_.striped ? "each_stripe(" : "each_run(");
    if (on_gpu_) print_tallies(each);
    std::vector<std::string> carried;
    for (const std::uint32_t i : each.carried) carried.push_back(out_.names.folds[i]);
    if (!carried.empty()) out_.line(fmt::format("grid.carry({});", fmt::join(carried, ", ")));
  }

  void print_array(std::uint32_t number) {
    const phasing::array& each = steps_.arrays[number];
    const std::string call = each.staged != none ? fmt::format("stage({}, ", address_of(kernel_.streams[each.staged]))
                             : each.is_flags     ? "park_flags("
                                                 : fmt::format("park<{}>(", spelling_of(each.of));
    out_.line(fmt::format("const auto parked{} = grid.{}{}{});", number, call,
                          steps_.run_bytes(on_gpu_ ? kernel_.shape.run : 1, each.place), each.late ? ", true" : ""));
  }

  void print_phases() {
    bool has_late_copies = false;
    for (const bool late : {false, true}) {
      for (std::uint32_t i = 0; i < steps_.arrays.size(); ++i) {
        if (steps_.arrays[i].late != late) continue;
        print_array(i);
        has_late_copies = late;
      }
    }
    for (const stream& each : kernel_.streams) {
      if (on_gpu_ && each.prefetched)
        out_.line(fmt::format("grid.prefetch({}, {});", address_of(each), kernel_.shape.prefetch_items));
    }
    out_.open("while (grid.next())");
    for (const phase& each : steps_.phases) {
      print_phase(each);
      if (has_late_copies && &each == &steps_.phases.front()) out_.line("grid.await_late();");
    }
    for (const drain& each : steps_.drains) {
      const std::set<std::uint32_t> arrays = slots_of(each.body, op::unpark);
      transpose_for(arrays, {}, false);
      transpose_for({each.flags}, {}, false);
      out_.open(fmt::format("grid.drain({}, parked{}, [&](int item, i64 i)", out_.names.folds[each.ranks], each.flags));
      for (const auto i : arrays) out_.line(fmt::format("const auto& parked{0}_items = parked{0};", i));
      print_section(out_, each.body);
      out_.close(fmt::format("}}, parked{});", fmt::join(arrays, ", parked")));
    }
    if (!kernel_.per_piece.empty()) {
      out_.open("grid.each_piece([&](i64 i, i64 piece)");
      print_section(out_, kernel_.per_piece);
      out_.close("});");
    }
    out_.close();
  }

  listing& out_;
  const kernel& kernel_;
  bool on_gpu_;
  const phasing& steps_;
  std::map<std::uint32_t, bool> transposed_;  ///< For each array that has memory of its own.
};

}  // namespace

void print_skeleton(listing& out) { skeleton_printer(out).print(); }

}  // namespace fuselage::detail::fusion
