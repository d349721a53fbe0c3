#include "fusion/emit/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// For the inside of a quoted label, in which Graphviz also reads backslash escapes and HTML entities.
std::string dot_text(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c == '&' ? "&amp;" : c == '\n' ? "\\n" : c >= 0 && c < ' ' ? " " : std::string(1, c);
  }
  return escaped;
}

std::string dot_node(const compilation& whole, node_id id) {
  const primitive& n = whole.primitives()[id];
  std::string text = n.label().empty() ? n.name : dot_text(n.label());
  if (n.is<primitives::input>()) {
    text = n.single ? "scalar"
                    : fmt::format("{}{} items", n.has_dynamic_length() ? "at most " : "", whole.value_of(n.length));
    text += fmt::format("\\n{}", is_bare(*n.element) ? spelling_of(n.element->fields[0].of)
                                                     : fmt::format("{} bytes each", n.element->size));
  }
  return fmt::format("n{} [label=\"{}\", shape={}];\n", id, text,
                     n.is<primitives::input>() ? "cylinder"
                     : !n.label().empty()      ? "note"
                                               : "box");
}

}  // namespace

std::string list_stages(const std::vector<std::string>& stages) {
  constexpr std::size_t most = 24;
  std::vector<std::string> listed;
  for (auto first = stages.begin(); first != stages.end();) {
    if (listed.size() == most) {
      listed.push_back(fmt::format("and {} more", stages.end() - first));
      break;
    }
    const auto last = std::find_if(first, stages.end(), [&](const std::string& stage) { return stage != *first; });
    listed.push_back(last - first == 1 ? *first : fmt::format("{} ({} times)", *first, last - first));
    first = last;
  }
  return fmt::format("{}", fmt::join(listed, ", "));
}

traffic bytes_moved(const kernel& planned, const compilation& whole) {
  const dataflow& graph = whole.primitives();
  if (planned.size == none) return {};
  __extension__ using wide = __int128;
  const wide items = whole.value_of(graph[planned.arguments[planned.size].node].length);
  wide bytes = 0;
  bool is_partial = false;
  for (const argument& given : planned.arguments) {
    if (given.accesses_per_item == 0 || graph[given.node].single) continue;
    const std::int64_t length = whole.value_of(graph[given.node].length);
    if (graph[given.node].is_counted() && is_unbounded(length) && is_unbounded(static_cast<std::int64_t>(items))) {
      is_partial = true;
      continue;
    }
    const int ways = (given.read ? 1 : 0) + (given.written ? 1 : 0);
    bytes += std::min(items * given.accesses_per_item, wide{length} * ways) * given.element->size;
  }
  return {static_cast<std::int64_t>(std::min<wide>(bytes, std::numeric_limits<std::int64_t>::max())), is_partial};
}

std::string dot_of(const compilation& whole) {
  const program& planned = whole.result();
  const dataflow& graph = whole.primitives();
  std::string out = "digraph plan {\n  rankdir=LR;\n";
  std::vector<bool> drawn(graph.node_count());
  for (std::size_t number = 0; number < planned.kernels.size(); ++number) {
    out += fmt::format("  subgraph cluster{0} {{\n    label=\"kernel {0}\";\n    style=rounded;\n", number + 1);
    for (const node_id id : planned.kernels[number]->code().nodes) {
      if (graph[id].is<primitives::input>() || drawn[id]) continue;
      drawn[id] = true;
      out += "    " + dot_node(whole, id);
    }
    out += "  }\n";
  }

  const auto shown_as = [&](node_id id) { return graph[id].is<primitives::input>() ? graph.traits_of(id).buffer : id; };
  for (node_id id = 0; id < graph.node_count(); ++id) {
    if (!drawn[id] && shown_as(id) == id) out += "  " + dot_node(whole, id);
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const use as = graph[id].operands[slot].as;
      const node_id other = shown_as(graph.operands(id)[slot]);
      const bool outward = is_written(as);
      out += fmt::format("  n{} -> n{}{};\n", outward ? id : other, outward ? other : id,
                         is_table(as)                          ? " [style=dashed]"
                         : as == use::mask || as == use::count ? " [style=dotted]"
                                                               : "");
    }
  }
  for (std::size_t i = 0; i < planned.buffers.size() && planned.buffers[i].from == buffer::origin::result; ++i) {
    out += fmt::format("  result{0} [label=\"result {0}\", shape=cylinder];\n  n{1} -> result{0};\n", i + 1,
                       shown_as(planned.buffers[i].node));
  }
  return out + "}\n";
}

}  // namespace fuselage::detail::fusion
