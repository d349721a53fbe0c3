#include "fusion/plan/lower.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "fusion/plan/inliner.hpp"

namespace fuselage::detail::fusion {
namespace {

class lowering {
 public:
  lowering(kernel_context& context, kernel& into) : context_(context), graph_(context.graph), kernel_(into) {
    context.body = &body_;
  }

  void run(const kernel_outline& outline, const std::vector<bool>& wanted) {
    // The sequences go first, so that a reduction can find a scan that gives its total.
    std::vector<sink> sinks = outline.sinks;
    std::stable_partition(sinks.begin(), sinks.end(), [&](const sink& each) {
      return !graph_[each.node].single || graph_[each.node].is<primitives::compact>();
    });
    std::vector<std::pair<sink, leaves>> stores;
    for (const sink& next : sinks) {
      const bool is_wanted = next.to == none || wanted[next.to];
      if (runs_over_source(next)) {
        context_.fused.insert(next.node);
        if (graph_[next.node].is<primitives::reduce>()) reduce(next.node, outline);
        if (graph_[next.node].is<primitives::merged_count>())
          epilogue_.define(next.node, {epilogue_.code().add(op::merged_count, type::i64)});
        if (graph_[next.node].is<primitives::compact>()) compact(next, is_wanted);
        if (graph_[next.node].is<primitives::chunk_heads>() && is_wanted) store_per_chunk(next);
        if (!graph_[next.node].single) continue;
      }
      const primitive& n = graph_[next.node];
      leaves value = section_for(n).item(next.node, n.single ? no_value : body_.own_position());
      if (is_wanted) stores.emplace_back(next, std::move(value));
    }
    // Stores come last, so that every load sees the memory as it was.
    for (const auto& [done, value] : stores) store(done, value);

    kernel_.epilogue = epilogue_.finish();
    kernel_.per_chunk = per_chunk_.finish();
    note_folds(kernel_.epilogue);
    note_folds(kernel_.per_chunk);
    context_.folds.accumulate();
    kernel_.body = body_.finish(kernel_.folds);
    note_folds(kernel_.body);
  }

 private:
  inliner& section_for(const primitive& n) { return n.single ? epilogue_ : body_; }
  bool runs_over_source(const sink& next) const {
    return graph_[next.node].reduces_or_compacts() && next.to == context_.planned.homes[next.node];
  }

  void note_folds(const section& part) {
    for (const statement& s : part.statements) {
      if (reads_fold(s.code)) kernel_.folds[s.slot].used = true;
    }
  }

  void store(const sink& done, const leaves& value) {
    const primitive& n = graph_[done.node];
    if (n.is<primitives::mirror>() && done.to == context_.planned.homes[done.node]) {
      const size last = n.as<primitives::mirror>().last;
      return body_.write(done.to, value.data(),
                         context_.arguments.of(argument::role::first, type::i64, done.node, last));
    }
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
    if (!graph_[source].label().empty())
      context_.arguments[context_.arguments.of_buffer(to)].label = graph_[source].label();
  }

  /// Defines a reduction in the epilogue. The start value comes in only there, so the operator needs no identity.
  void reduce(node_id id, const kernel_outline& outline) {
    // The last tile has the scans' totals, and the last block to finish has the reductions'. Only one runs the
    // epilogue.
    const auto has_scan = [&](const sink& each) {
      return !runs_over_source(each) || !graph_[each.node].is<primitives::reduce>() ||
             context_.folds.scan_like(each.node).slot != none;
    };
    if (!from_scans_)
      from_scans_ = outline.tiles.needs != nullptr && outline.tiles.needs->has_scan_totals &&
                    std::all_of(outline.sinks.begin(), outline.sinks.end(), has_scan);
    const auto [slot, counts_rest] =
        *from_scans_ ? context_.folds.scan_like(id) : total_source{context_.folds.reduction_of(id)};

    builder& code = epilogue_.code();
    value_id any = code.add({.code = op::has_total, .of = type::boolean, .slot = slot});
    leaves total = epilogue_.add_leaves(op::total, id, slot);
    if (counts_rest) {
      // A scan of flags may count as empty where none is set.
      const value_id zero = code.constant(type::i64, 0);
      const value_id length = epilogue_.table_size(graph_.domain(id));
      total[0] = code.add(op::subtract, type::i64, length, code.add(op::select, type::i64, any, total[0], zero));
      any = code.add(op::greater, type::boolean, length, zero);
    }
    if (!graph_[id].has_start() && !std::get<primitives::reduce>(graph_[id].op).is_partial) require_items(id, any);
    epilogue_.define(id, graph_[id].has_start() ? epilogue_.after_start(id, no_value, total, any) : total);
  }

  /// Reports that a reduction has no result, unless nothing would read it.
  void require_items(node_id reduction, value_id any) {
    const broadcast_targets& targets = context_.parts.targets[reduction];
    if (!targets) return epilogue_.require(any, parts::problem::no_items);
    builder& code = epilogue_.code();
    for (const node_id target : *targets) {
      const value_id length = epilogue_.argument_value(context_.arguments.of_length(target));
      const value_id is_empty = code.add(op::equal, type::boolean, length, code.constant(type::i64, 0));
      epilogue_.require(code.add(op::logical_or, type::boolean, any, is_empty), parts::problem::no_items);
    }
  }

  void compact(const sink& next, bool is_wanted) {
    const primitive& n = graph_[next.node];
    if (n.single) epilogue_.define(next.node, {epilogue_.code().constant(type::boolean, 1)});
    if (!n.single && !is_wanted) return;

    const node_id ranks = graph_.operand(next.node, use::position);
    const leaves value = body_.item(graph_.domain(next.node), body_.own_position());
    const value_id rank = ranks == none ? body_.own_position() : body_.item(ranks, body_.own_position())[0];
    const scan_reads ranked =
        ranks != none && body_.stored_in(ranks) == none ? context_.folds.scan_of(ranks) : scan_reads{};
    const value_id mask = body_.flag(graph_.operand(graph_.domain(next.node), use::mask));
    compaction made{ranked.slot, ranked.counts_rest ? ranked.counted : mask, ranked.counts_rest};

    builder& code = body_.code();
    const guarded_by survives(code, mask);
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
               n.as<primitives::compact>().fits ? none : context_.arguments.of_length(destination));
    }
    if (made.ranks != none) kernel_.compactions.push_back(std::move(made));
  }

  void store_per_chunk(const sink& next) {
    builder& code = per_chunk_.code();
    const argument_id memory = context_.arguments.of_buffer(next.to);
    std::uint16_t leaf = 0;
    for (const value_id value : per_chunk_.item(graph_.domain(next.node), per_chunk_.own_position())) {
      code.add({.code = op::store, .leaf = leaf++, .a = code.add(op::chunk, type::i64), .b = value, .slot = memory});
    }
  }

  kernel_context& context_;
  const dataflow& graph_;
  kernel& kernel_;
  inliner body_{context_, context_.runs_in.has_tiles};
  inliner per_chunk_{context_};
  inliner epilogue_{context_};
  std::optional<bool> from_scans_;
};

void list_stages(const kernel_context& context, kernel& made) {
  constexpr std::size_t stages_in_name = 4;
  std::vector<std::string> named;
  for (const node_id id : context.fused) {
    const primitive& n = context.graph[id];
    if (context.parts.is_cut(id) && context.planned.kernel_of[id] != context.number) continue;
    made.nodes.push_back(id);
    if (n.is<primitives::input>()) continue;
    made.fused.emplace_back(n.label().empty() ? n.name : n.label());
    const bool is_host_value = n.single && n.operands.empty();
    if (n.label().empty() && !is_host_value && std::find(named.begin(), named.end(), n.name) == named.end())
      named.emplace_back(n.name);
  }
  if (made.fused.empty()) made.fused = {"copy"};
  if (named.empty()) named = {"copy"};
  made.name = "fused";
  for (std::size_t i = named.size() - std::min(named.size(), stages_in_name); i < named.size(); ++i)
    made.name += "_" + named[i];
}

kernel lower(const dataflow& graph, const partition& parts, const schedule& planned, std::uint32_t number,
             const std::vector<bool>& wanted) {
  const kernel_outline& outline = planned.kernels[number];
  const skeleton& chosen = outline.tiles.needs != nullptr ? *outline.tiles.needs : default_skeleton();
  kernel made;
  made.cut_reason = outline.cut_reason;
  made.fast_math = graph.fast_math;
  kernel_context context{graph,           parts, planned, number, outline.domain, {graph, planned, made},
                         {context, made}, chosen};
  if (chosen.provider_for != nullptr) context.provider = chosen.provider_for(context, outline);
  lowering sections(context, made);
  sections.run(outline, wanted);
  made.tune = chosen.lower(context, outline.tiles.claimed, made);
  if (!made.tune) made.tune = default_skeleton().lower(context, none, made);
  list_stages(context, made);
  context.arguments.pack();
  return made;
}

}  // namespace

// It goes from the last kernel to the first, so that a temporary that nothing loads is never computed.
std::vector<kernel> lower_kernels(const dataflow& graph, const partition& parts, const schedule& planned) {
  std::vector<bool> wanted;
  wanted.reserve(planned.buffers.size());
  for (const buffer& memory : planned.buffers) wanted.push_back(memory.from != buffer::origin::temporary);

  std::vector<kernel> kernels;
  for (auto number = static_cast<std::uint32_t>(planned.kernels.size()); number-- > 0;) {
    kernel made = lower(graph, parts, planned, number, wanted);
    for (const argument& given : made.arguments) {
      if (given.read) wanted[given.number] = true;
    }
    if (made.size != none || !made.epilogue.empty()) kernels.push_back(std::move(made));
  }
  std::reverse(kernels.begin(), kernels.end());
  if (!kernels.empty()) kernels.front().cut_reason.clear();
  return kernels;
}

}  // namespace fuselage::detail::fusion
