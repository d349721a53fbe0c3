#include "fusion/plan/lower.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "fusion/plan/inliner.hpp"
#include "fusion/plan/lower_routine.hpp"

namespace fuselage::detail::fusion {
namespace {

using role = argument::role;

class lowering {
 public:
  lowering(kernel_context& context, kernel& into) : context_(context), graph_(context.graph), kernel_(into) {
    context.body = &body_;
  }

  void run(const kernel_outline& outline, const std::vector<bool>& wanted) {
    // The sequences go first, so that a reduction can find a scan that gives its total.
    std::vector<sink> sinks = outline.sinks;
    std::stable_partition(sinks.begin(), sinks.end(), [&](const sink& each) {
      return !graph_[each.node].single || graph_[each.node].what == kind::pack;
    });
    std::vector<std::pair<sink, leaves>> stores;
    for (const sink& next : sinks) {
      const bool is_wanted = next.to == none || wanted[next.to];
      if (gathers(next)) {
        context_.fused.insert(next.node);
        if (graph_[next.node].what == kind::reduce) reduce(next.node, outline);
        if (graph_[next.node].what == kind::kept)
          epilogue_.define(next.node, {epilogue_.code().add(op::kept, type::i64)});
        if (graph_[next.node].what == kind::pack) pack(next, is_wanted);
        if (graph_[next.node].what == kind::per_piece && is_wanted) store_per_piece(next);
        if (!graph_[next.node].single) continue;
      }
      const node& n = graph_[next.node];
      leaves value = section_for(n).item(next.node, n.single ? no_value : body_.own_position());
      if (is_wanted) stores.emplace_back(next, std::move(value));
    }
    // Stores come last, so that every load sees the memory as it was.
    for (const auto& [done, value] : stores) store(done, value);

    kernel_.epilogue = epilogue_.finish();
    kernel_.per_piece = per_piece_.finish();
    note_folds(kernel_.epilogue);
    note_folds(kernel_.per_piece);
    context_.folds.accumulate();
    kernel_.body = body_.finish(kernel_.folds);
    note_folds(kernel_.body);
  }

 private:
  inliner& section_for(const node& n) { return n.single ? epilogue_ : body_; }
  bool gathers(const sink& next) const {
    return graph_[next.node].gathers() && next.to == context_.planned.homes[next.node];
  }

  void note_folds(const section& part) {
    for (const statement& s : part.statements) {
      if (reads_fold(s.code)) kernel_.folds[s.slot].used = true;
    }
  }

  void store(const sink& done, const leaves& value) {
    const node& n = graph_[done.node];
    if (done.to != none) write(done.node, done.to, value.data());
    const value_id* next = value.data();
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      if (n.operands[slot].as != use::destination) continue;
      const node_id destination = graph_.operands(done.node)[slot];
      context_.fused.insert(destination);
      write(graph_.operands(done.node)[0], context_.planned.input_buffers[destination], next);
      next += graph_[destination].element->fields.size();
    }
  }

  void write(node_id source, buffer_id to, const value_id* value) {
    section_for(graph_[source]).write(to, value);
    if (!graph_[source].text.empty()) context_.arguments[context_.arguments.of_buffer(to)].label = graph_[source].text;
  }

  /// Defines a reduction in the epilogue. The start value comes in only there, so the operator needs no identity.
  void reduce(node_id id, const kernel_outline& outline) {
    // The last tile has the scans' totals, and the last block to finish has the reductions'. Only one runs the
    // epilogue.
    const auto has_scan = [&](const sink& each) {
      return !gathers(each) || graph_[each.node].what != kind::reduce || context_.folds.scan_like(each.node) != none;
    };
    if (!from_scans_)
      from_scans_ = outline.tiles == chained && std::all_of(outline.sinks.begin(), outline.sinks.end(), has_scan);
    const std::uint32_t slot = *from_scans_ ? context_.folds.scan_like(id) : context_.folds.reduction_of(id);

    const value_id any = epilogue_.code().add({.code = op::has_total, .of = type::boolean, .slot = slot});
    const leaves total = epilogue_.add_leaves(op::total, id, slot);
    if (!graph_[id].has_start) require_items(id, any);
    epilogue_.define(id, graph_[id].has_start ? epilogue_.after_start(id, no_value, total, any) : total);
  }

  /// Reports that a reduction has no result, unless nothing would read it.
  void require_items(node_id reduction, value_id any) {
    const broadcast_targets& targets = context_.parts.targets[reduction];
    if (!targets) return epilogue_.require(any, parts::problem::no_items);
    builder& code = epilogue_.code();
    for (const node_id target : *targets) {
      const value_id length = epilogue_.argument_value(context_.arguments.of(role::length, type::i64, target));
      const value_id is_empty = code.add(op::equal, type::boolean, length, code.constant(type::i64, 0));
      epilogue_.require(code.add(op::logical_or, type::boolean, any, is_empty), parts::problem::no_items);
    }
  }

  void pack(const sink& next, bool is_wanted) {
    const node& n = graph_[next.node];
    if (n.single) epilogue_.define(next.node, {epilogue_.code().constant(type::boolean, 1)});
    if (!n.single && !is_wanted) return;

    const node_id ranks = graph_.operand(next.node, use::position);
    const leaves value = body_.item(graph_.domain(next.node), body_.own_position());
    const value_id rank = ranks == none ? body_.own_position() : body_.item(ranks, body_.own_position())[0];
    compaction made{ranks != none && body_.stored_in(ranks) == none ? context_.folds.scan_of(ranks).slot : none,
                    body_.flag(graph_.operand(graph_.domain(next.node), use::mask))};

    builder& code = body_.code();
    const guarded_by survives(code, made.mask);
    const value_id* leaf = value.data();
    const auto store_to = [&](buffer_id to, argument_id room) {
      const guarded_by fits(
          code, room == none ? no_value : code.add(op::less, type::boolean, rank, body_.argument_value(room)));
      const argument_id memory = context_.arguments.of_buffer(to);
      for (std::size_t k = 0; k < context_.arguments[memory].element->fields.size(); ++k) {
        made.stores.push_back(code.add({.code = op::store,
                                        .leaf = static_cast<std::uint16_t>(k),
                                        .a = rank,
                                        .b = *leaf++,
                                        .slot = memory,
                                        .bits = 1}));
        made.rooms.push_back(room);
      }
    };
    if (!n.single) store_to(next.to, none);
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      if (n.operands[slot].as != use::written_table) continue;
      const node_id destination = graph_.operands(next.node)[slot];
      context_.fused.insert(destination);
      store_to(context_.planned.input_buffers[destination],
               n.fits ? none : context_.arguments.of(role::length, type::i64, destination));
    }
    if (made.ranks != none) kernel_.compactions.push_back(std::move(made));
  }

  void store_per_piece(const sink& next) {
    builder& code = per_piece_.code();
    const argument_id memory = context_.arguments.of_buffer(next.to);
    std::uint16_t leaf = 0;
    for (const value_id value : per_piece_.item(graph_.domain(next.node), per_piece_.own_position())) {
      code.add({.code = op::store, .leaf = leaf++, .a = code.add(op::piece, type::i64), .b = value, .slot = memory});
    }
  }

  kernel_context& context_;
  const request& graph_;
  kernel& kernel_;
  inliner body_{context_};
  inliner per_piece_{context_};
  inliner epilogue_{context_};
  std::optional<bool> from_scans_;
};

void list_stages(const kernel_context& context, kernel& made) {
  constexpr std::size_t stages_in_name = 4;
  std::vector<std::string> named;
  for (const node_id id : context.fused) {
    const node& n = context.graph[id];
    if (context.parts.is_cut(id) && context.planned.kernel_of[id] != context.number) continue;
    made.nodes.push_back(id);
    if (n.what == kind::input) continue;
    made.fused.emplace_back(n.text.empty() ? n.name : n.text);
    const bool is_host_value = n.single && n.operands.empty();
    if (n.text.empty() && !is_host_value && std::find(named.begin(), named.end(), n.name) == named.end())
      named.emplace_back(n.name);
  }
  if (made.fused.empty()) made.fused = {"copy"};
  if (named.empty()) named = {"copy"};
  made.name = "fused";
  for (std::size_t i = named.size() - std::min(named.size(), stages_in_name); i < named.size(); ++i)
    made.name += "_" + named[i];
}

bool stores_anywhere(const section& part) {
  return std::any_of(part.statements.begin(), part.statements.end(), [](const statement& s) {
    return (writes_table(s.code) && s.bits != 0) || s.code == op::kept_call;
  });
}

/// A kernel may stop early if a search is all that it does, and nothing in it can fail.
std::uint32_t find_stopper(const kernel& made) {
  std::set<std::uint32_t> folds;
  for (const statement& s : made.body.statements) {
    if (s.code == op::accumulate) folds.insert(s.slot);
    if (s.code == op::check_index || s.code == op::feed || (is_observable(s.code) && s.code != op::accumulate))
      return none;
  }
  return folds.size() == 1 && made.folds[*folds.begin()].idle ? *folds.begin() : none;
}

void note_properties(kernel& made) {
  made.has_epilogue = !made.epilogue.empty();
  made.uneven = made.body.has(op::loop) || !made.callees.empty();
  made.independent = !stores_anywhere(made.body);
  made.stopper = find_stopper(made);
  for (const fold& folded : made.folds) {
    if (!folded.used) continue;
    made.independent &= !stores_anywhere(folded.combine);
    if (folded.scans) {
      made.carry_words += (folded.element->size + 3) / 4;
    } else {
      made.in_order |= folded.in_order();
      made.partial_bytes += (folded.element->size + 8) / 8 * 8;  // the value and a flag, in 8-byte words
    }
  }
}

/// The arguments that the skeleton takes.
void choose_skeleton(kernel_context& context, const kernel_outline& outline, kernel& made) {
  const node_id routine = made.routine.node;
  if (made.body.empty() && made.per_piece.empty() && routine == none) return;
  argument_table& arguments = context.arguments;
  const node_id domain =
      routine == none ? outline.domain : context.graph.operands(routine)[context.graph[routine].source_slot];
  const node_id count = context.graph.operand(domain, use::count);
  made.size = arguments.of(role::length, type::i64, count == none ? context.parts.extents[domain] : domain);
  if (context.graph[domain].threads != 0) {
    made.form = skeleton::blocks;
    made.shape.threads = context.graph[domain].most_threads();
    return;
  }
  if (count != none) {
    made.count = arguments.of_buffer(context.body->stored_in(count));
    arguments[made.count].read = true;
    arguments[made.count].label = "count";
  }
  if (routine != none) {
    made.form = skeleton::routine;
    made.scratch = arguments.of(role::scratch);
    made.runs = arguments.of(role::runs, type::i32);
    made.routine.spare = arguments.of(role::spare);
    made.routine.turn = arguments.of(role::turn, type::i32);
    return;
  }
  if (made.partial_bytes > 0) made.scratch = arguments.of(role::scratch);
  if (made.carry_words == 0 && made.per_piece.empty()) return;

  made.runs = arguments.of(role::runs, type::i32);
  if (outline.tiles == chained) {
    made.form = skeleton::chain;
    made.carries = arguments.of(role::carries);
  } else {
    made.form = skeleton::rows;
    made.rows = context.graph.traits_of(outline.tiles);
    made.width = arguments.of(role::width, type::i64, outline.tiles);
    made.piece = arguments.of(role::piece, type::i32, outline.tiles);
    made.team = arguments.of(role::team, type::i32);
  }
}

}  // namespace

kernel lower(const request& graph, const partition& parts, const schedule& planned, std::uint32_t number,
             const std::vector<bool>& wanted) {
  const kernel_outline& outline = planned.kernels[number];
  kernel made;
  made.cut_reason = outline.cut_reason;
  // A radix sort computes a key twice, and fast math might round it in two ways.
  made.fast_math = graph.how().fast_math && (outline.routine == none || graph[outline.routine].routine.digits == 0);
  const bool is_grid = outline.domain != none && graph[outline.domain].threads != 0;
  kernel_context context{
      graph, parts, planned, number, {graph, planned, made}, {context, made}, !is_grid && outline.routine == none};
  lowering sections(context, made);
  sections.run(outline, wanted);
  if (outline.routine != none && (!made.body.empty() || made.epilogue.has(op::kept)))
    made.routine = lower_routine(context, outline.routine, made.body);
  list_stages(context, made);
  note_properties(made);
  choose_skeleton(context, outline, made);
  context.arguments.pack();
  return made;
}

}  // namespace fuselage::detail::fusion
