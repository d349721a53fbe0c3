#include "fusion/emit/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "fusion/emit/parts.hpp"
#include "fusion/emit/report.hpp"
#include "fusion/emit/statements.hpp"
#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Has the element's layout. Members are numbered as leaves, which in a tuple is not the order of their addresses.
void print_struct(listing& out, const layout& element) {
  const std::string name = out.names.type_of(&element);
  std::vector<std::size_t> by_address(element.fields.size());
  std::iota(by_address.begin(), by_address.end(), 0);
  std::sort(by_address.begin(), by_address.end(),
            [&](auto a, auto b) { return element.fields[a].offset < element.fields[b].offset; });

  out.open("struct " + name);
  std::uint32_t end = 0;
  std::uint32_t alignment = 1;
  const auto pad_to = [&](std::uint32_t offset, std::uint32_t natural) {
    if (offset >= end + natural) out.line(fmt::format("u8 padding{}[{}];", end, offset - end));
  };
  for (const std::size_t leaf : by_address) {
    const auto [of, offset] = element.fields[leaf];
    pad_to(offset, size_of(of));
    out.line(fmt::format("{} m{};", spelling_of(of), leaf));
    end = offset + size_of(of);
    alignment = std::max(alignment, size_of(of));
  }
  pad_to(element.size, alignment);

  if (std::any_of(out.printed.folds.begin(), out.printed.folds.end(),
                  [&](const fold& f) { return f.used && f.element == &element; })) {
    std::vector<std::string> parameters;
    std::vector<std::string> members;
    for (std::size_t leaf = 0; leaf < by_address.size(); ++leaf) {
      parameters.push_back(fmt::format("{} x{}", spelling_of(element.fields[leaf].of), leaf));
      members.push_back(fmt::format(".m{0} = x{0}", by_address[leaf]));
    }
    out.line(fmt::format("static FL_INLINE {} of({}) {{ return {{{}}}; }}", name, fmt::join(parameters, ", "),
                         fmt::join(members, ", ")));
  }
  out.close("};");
  out.line("");
}

/// The CPU keeps an array for each member of an accumulator, so that vector instructions apply.
void print_lanes(listing& out, const layout& element) {
  const std::string name = out.names.type_of(&element);
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  out.line("template <>");
  out.open(fmt::format("struct fl::lanes<{}>", name));
  for (std::size_t leaf = 0; leaf < element.fields.size(); ++leaf) {
    const type of = element.fields[leaf].of;
    out.line(fmt::format("{} m{}[tile_items];", of == type::boolean ? "u8" : spelling_of(of), leaf));
    reads.push_back(fmt::format("m{}[lane]", leaf));
    writes.push_back(fmt::format("m{0}[lane] = value.m{0};", leaf));
  }
  out.line(fmt::format("FL_INLINE {0} get(int lane) const {{ return {0}::of({1}); }}", name, fmt::join(reads, ", ")));
  out.line(fmt::format("FL_INLINE void set(int lane, const {}& value) {{ {} }}", name, fmt::join(writes, " ")));
  out.close("};");
  out.line("");
}

std::string declaration_of(listing& out, argument_id id) {
  const argument& given = out.printed.arguments[id];
  const std::string& name = out.names.arguments[id];
  switch (given.is) {
    case argument::role::buffer:
      return fmt::format("{}{}* {}{}", given.written ? "" : "const ", out.names.type_of(given.element),
                         given.exclusive ? "__restrict__ " : "", name);
    case argument::role::scratch:
      return "void* " + name;
    case argument::role::fault:
      out.parts.insert("common/fault.hpp");
      return "fl::fault* " + name;
    default:
      return fmt::format("{} {}", spelling_of(given.of), name);
  }
}

void open_cuda_kernel(listing& out) {
  const kernel& printed = out.printed;
  const tile_shape& shape = printed.shape;
  out.line(fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}(", shape.threads, printed.name));
  for (const argument_id id : printed.passed) {
    out.line(fmt::format("    {}{}", declaration_of(out, id), id == printed.passed.back() ? ") {" : ","));
  }
  ++out.depth;
  if (printed.size == none) return;
  out.parts.insert("cuda/grid.cuh");
  out.line(fmt::format("const fl::grid<{}, {}, {}{}> grid{{{}}};", shape.threads, shape.run, shape.runs,
                       printed.in_order ? ", true" : "", out.names.arguments[printed.size]));
}

void open_cpp_kernel(listing& out) {
  const kernel& printed = out.printed;
  out.parts.insert("cpu/grid.hpp");
  out.open("struct arguments");
  for (const argument_id id : printed.passed) out.line(declaration_of(out, id) + ";");
  out.close("};");
  out.line("");
  out.line(R"(extern "C" __attribute__((visibility("default"), flatten)))");
  out.open(fmt::format("void {}(const arguments& given, const fl::task& task)", printed.name));
  for (const argument_id id : printed.passed)
    out.line(fmt::format("{} = given.{};", declaration_of(out, id), out.names.arguments[id]));
  if (printed.size != none)
    out.line(fmt::format("const fl::grid<{}> grid{{task}};", printed.independent && !printed.in_order));
}

void print_operator(listing& out, const std::string& name, const fold& reduction, const section& body) {
  out.open(fmt::format("const auto {0} = [&](const {1}& a, const {1}& b) -> {1}", name,
                       out.names.type_of(reduction.element)));
  print_section(out, body, reduction.element);
  out.close("};");
}

void print_fold(listing& out, const fold& reduction, const std::string& name) {
  out.parts.insert(out.dialect == language::cuda ? "cuda/fold.cuh" : "cpu/fold.hpp");
  const std::string element = out.names.type_of(reduction.element);
  const std::string combine = name + "_op";
  print_operator(out, combine, reduction, reduction.combine);
  if (reduction.in_order())
    return out.line(fmt::format("auto {} = fl::fold_in_order<{}>({});", name, element, combine));

  const bool differs = reduction.merge.statements != reduction.combine.statements;
  if (differs) print_operator(out, name + "_merge", reduction, reduction.merge);
  out.line(fmt::format("auto {} = fl::fold_any_order<{}>({}, {});", name, element, combine,
                       differs ? name + "_merge" : combine));
}

void print_body(listing& out) {
  const kernel& printed = out.printed;
  const auto each_stream = [&](bool written, const auto& print) {
    for (std::size_t i = 0; i < printed.streams.size(); ++i) {
      const stream& each = printed.streams[i];
      if (each.used && each.written == written)
        out.line(print(each, out.names.streams[i], out.names.arguments[each.buffer]));
    }
  };
  out.open("grid.each_tile([&](auto tile)");
  each_stream(false, [&](const stream& each, const std::string& name, const std::string& memory) {
    const char* form = each.aligned ? "load" : each.reversed ? "template load<false, -1>" : "template load<false>";
    return fmt::format("const auto {} = tile.{}({}{});", name, form, memory,
                       each.start == none ? "" : " + " + out.names.arguments[each.start]);
  });
  each_stream(true, [](const stream&, const std::string& name, const std::string& memory) {
    return fmt::format("auto {} = tile.blank({});", name, memory);
  });
  out.open("tile.each([&](int item, i64 i)");
  print_section(out, printed.body);
  out.close("});");
  each_stream(true, [](const stream& each, const std::string& name, const std::string& memory) {
    return fmt::format("tile.{}({}, {});", each.aligned ? "store" : "template store<false>", memory, name);
  });
  for (std::size_t i = 0; i < printed.folds.size(); ++i) {
    if (printed.folds[i].used && printed.folds[i].in_order()) out.line(out.names.folds[i] + ".end_tile();");
  }
  out.close("});");
}

void print_kernel(listing& out) {
  const kernel& printed = out.printed;
  out.dialect == language::cuda ? open_cuda_kernel(out) : open_cpp_kernel(out);
  std::vector<std::string> folds;
  for (std::size_t i = 0; i < printed.folds.size(); ++i) {
    if (printed.folds[i].used) print_fold(out, printed.folds[i], folds.emplace_back(out.names.folds[i]));
  }
  if (printed.size != none) print_body(out);
  if (printed.has_epilogue) {
    if (!folds.empty()) {
      out.line(fmt::format("if (!fl::finish(grid, {}, {})) return;", out.names.arguments[printed.scratch],
                           fmt::join(folds, ", ")));
    } else if (printed.size != none) {
      out.line("if (!grid.is_first()) return;");
    }
    print_section(out, printed.epilogue);
  }
  out.close();
}

}  // namespace

std::string source_of(const kernel& printed, language dialect) {
  listing out{printed, dialect};
  for (const layout* element : out.names.structs) {
    print_struct(out, *element);
    const auto in_lanes = [&](const fold& f) { return f.used && f.element == element && !f.in_order(); };
    if (dialect == language::cpp && std::any_of(printed.folds.begin(), printed.folds.end(), in_lanes))
      print_lanes(out, *element);
  }
  print_kernel(out);

  std::vector<std::string> stages;
  for (const std::string& stage : printed.fused) {
    const std::string stem = stem_of(stage);
    if (!stem.empty()) stages.push_back(stem.substr(0, stem.size() - 1));
  }
  return fmt::format(
      "// Generated by Fuselage. Fuses: {}.\n// The kernel is at the end, after the parts of the library that it "
      "calls.\n\n"
      "{}// The kernel.\n\nnamespace fl = fuselage::parts;\nusing namespace fl::numbers;\n\n{}",
      list_stages(stages), paste_parts(out.parts), out.text);
}

}  // namespace fuselage::detail::fusion
