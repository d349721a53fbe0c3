#include "fusion/emit/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "fusion/graph/types.hpp"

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

std::string dot_node(node_id id, const node& n) {
  std::string text = n.text.empty() ? n.name : dot_text(n.text);
  if (n.what == kind::input) {
    text = n.single ? "scalar" : fmt::format("{}{} items", is_late(n) ? "at most " : "", n.length);
    text += fmt::format("\\n{}", is_bare(*n.element) ? spelling_of(n.element->fields[0].of)
                                                     : fmt::format("{} bytes each", n.element->size));
  }
  return fmt::format("n{} [label=\"{}\", shape={}];\n", id, text,
                     n.what == kind::input ? "cylinder"
                     : !n.text.empty()     ? "note"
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

traffic bytes_moved(const kernel& planned, const request& graph) {
  if (planned.size == none) return {};
  __extension__ using wide = __int128;
  const wide items = graph[planned.arguments[planned.size].node].length;
  wide bytes = 0;
  bool is_partial = false;
  for (const argument& given : planned.arguments) {
    if (given.passes == 0 || graph[given.node].single) continue;
    if (has_unknown_length(graph[given.node]) && is_unbounded(static_cast<std::int64_t>(items))) {
      is_partial = true;
      continue;
    }
    const int ways = (given.read ? 1 : 0) + (given.written ? 1 : 0);
    bytes += std::min(items * given.passes, wide{graph[given.node].length} * ways) * given.element->size;
  }
  return {static_cast<std::int64_t>(std::min<wide>(bytes, std::numeric_limits<std::int64_t>::max())), is_partial};
}

std::string dot_of(const program& planned, const request& graph) {
  std::string out = "digraph plan {\n  rankdir=LR;\n";
  std::vector<bool> drawn(graph.size());
  for (std::size_t number = 0; number < planned.kernels.size(); ++number) {
    out += fmt::format("  subgraph cluster{0} {{\n    label=\"kernel {0}\";\n    style=rounded;\n", number + 1);
    for (const node_id id : planned.kernels[number].nodes) {
      if (graph[id].what == kind::input || drawn[id]) continue;
      drawn[id] = true;
      out += "    " + dot_node(id, graph[id]);
    }
    out += "  }\n";
  }

  const auto shown_as = [&](node_id id) { return graph[id].what == kind::input ? graph.traits_of(id).buffer : id; };
  for (node_id id = 0; id < graph.size(); ++id) {
    if (!drawn[id] && shown_as(id) == id) out += "  " + dot_node(id, graph[id]);
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const use as = graph[id].operands[slot].as;
      const node_id other = shown_as(graph.operands(id)[slot]);
      const bool outward = as == use::destination || as == use::written_table;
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
