#include "fusion/emit/linked_calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// The pieces of one wrapper.
struct wrapper {
  std::vector<std::string> parameters;
  std::string preparation;
  std::vector<std::string> cells;
  std::vector<std::string> results;
  bool rounds;

  void declare(const std::string& name, std::uint32_t size, std::uint32_t alignment) {
    preparation += fmt::format("  fl::object_bytes<{}, {}> {};\n", size, alignment, name);
  }

  std::string new_parameter(type of) {
    std::string name = fmt::format("x{}", parameters.size());
    parameters.push_back(fmt::format("{} {}", spelling_of(of), name));
    return name;
  }

  void give_back(const std::string& name, const layout& element) {
    for (const auto [of, offset] : element.fields) {
      const std::string leaf = fmt::format("{}.get<{}>({})", name, spelling_of(of), offset);
      results.push_back(rounds && size_of(of) >= 4 ? fmt::format("fl::rounded({})", leaf) : leaf);
    }
  }

  void add_cell(const layout& element, const cell_passing& passing) {
    if (passing.by_address)
      return cells.push_back(fmt::format("reinterpret_cast<void*>({})", new_parameter(type::i64)));
    const std::string name = fmt::format("cell{}", cells.size());
    declare(name, element.size, element.alignment);
    for (const auto [of, offset] : element.fields) {
      if (passing.is_given) preparation += fmt::format("  {}.set({}, {});\n", name, offset, new_parameter(of));
    }
    cells.push_back('&' + name);
    if (passing.is_returned) give_back(name, element);
  }
};

std::string wrapper_of(const listing& out, std::uint32_t callee, const linked_signature& signature) {
  const linked_function& function = *signature.function;
  std::string types;
  wrapper made{{}, {}, {}, {}, function.use.multiplies && !out.printed.fast_math};
  made.declare("own", std::max(function.size, 1U), function.alignment);
  if (function.size > 0) {
    types += fmt::format("struct functor {{ u{} words[{}]; }};\n", 8 * signature.alignment,
                         function.size / signature.alignment);
    made.parameters.emplace_back("const functor& given");
    made.preparation += "  own.set(0, given);\n";
  }
  if (function.result != nullptr) {
    made.declare("result", function.result->size, function.result->alignment);
    made.give_back("result", *function.result);
  }
  for (std::size_t k = 0; k < function.cells.size(); ++k) made.add_cell(*function.cells[k], signature.cells[k]);
  if (made.cells.empty()) made.cells.emplace_back("nullptr");

  types += "struct results {";
  for (std::size_t leaf = 0; leaf < made.results.size(); ++leaf)
    types += fmt::format(" {} m{};", spelling_of(signature.element->fields[leaf].of), leaf);
  const std::string opening = out.is_cuda ? fmt::format("fuselage::detail::linked_entry<{}ULL>(", function.code.number)
                                          : fmt::format("{0}[{1}].call({0}[{1}].function, ", host_links_name, callee);
  return fmt::format(
      "namespace {} {{  // {}, from the code {:016x}{:016x}\n"
      "{} }};\n"
      "FL_INLINE results call({}) {{\n{}"
      "  void* const cells[] = {{{}}};\n"
      "  {}&own, {}, cells);\n"
      "  return {{{}}};\n}}\n}}\n\n",
      linked_name_of(callee), function.title, function.text->key[0], function.text->key[1], types,
      fmt::join(made.parameters, ", "), made.preparation, fmt::join(made.cells, ", "), opening,
      function.result != nullptr ? "&result" : "nullptr", fmt::join(made.results, ", "));
}

std::string declarations_for(const listing& out) {
  if (!out.is_cuda) {
    return fmt::format("extern \"C\" {{ __attribute__((visibility(\"default\"))) fl::host_link {}[{}]; }}\n\n",
                       host_links_name, out.printed.callees.size());
  }
  return "namespace fuselage::detail {\ntemplate <unsigned long long Number>\n"
         "__device__ void linked_entry(void* functor, void* result, void* const* cells);\n}\n\n";
}

}  // namespace

std::vector<const linked_function*> linked_functions(const kernel& printed) {
  std::vector<const linked_function*> all;
  for (const kernel_callee& each : printed.callees) {
    const linked_signature* linked = linked_of(each);
    if (linked != nullptr && std::ranges::count(all, linked->function) == 0) all.push_back(linked->function);
  }
  return all;
}

std::string linked_calls_of(listing& out) {
  if (linked_functions(out.printed).empty()) return {};
  out.parts.insert("common/linked.hpp");
  std::string text = declarations_for(out);
  for (std::uint32_t k = 0; k < out.printed.callees.size(); ++k) {
    if (const linked_signature* linked = linked_of(out.printed.callees[k])) text += wrapper_of(out, k, *linked);
  }
  return text;
}

std::string linked_name_of(std::uint32_t callee) { return fmt::format("linked{}", callee); }

}  // namespace fuselage::detail::fusion
