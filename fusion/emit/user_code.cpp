#include "fusion/emit/user_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fusion/emit/parts.hpp"
#include "fusion/emit/user_library.hpp"
#include "fusion/emit/user_text.hpp"

namespace fuselage::detail::fusion {
namespace {

std::vector<text_ptr> with_helpers(const text_ptr& functor) {
  std::vector<text_ptr> all = functor->helpers;
  all.push_back(functor);
  return all;
}

/// The struct of the kernel that this text defines, if it is an element as well as a functor.
const type_tree* type_defined_by(const source_text& functor, const user_types& types) {
  const auto found = std::find_if(types.declared().begin(), types.declared().end(), [&](const type_tree* type) {
    return type->text != nullptr && type->text()->name == functor.name && type->text()->place == functor.place;
  });
  return found != types.declared().end() ? *found : nullptr;
}

std::string in_namespace(const std::string& name, const std::string& text) {
  return fmt::format("\nnamespace {0} {{\n{1}}}  // namespace {0}\n", name, text);
}

std::string size_assertion(const std::string& name, std::size_t size) {
  return fmt::format(
      "static_assert(sizeof({0}) == {1}, \"fuselage: {0} has another size in a kernel than on the host, so the type of "
      "a member differs. Write out its type aliases, and give its structs to FUSELAGE_STRUCT.\");\n",
      name, size);
}

/// Enums come first, and the structs that pointers lead to are declared before any is defined.
std::string types_text(const user_types& types) {
  std::string first;
  std::string structs;
  for (const type_tree* type : types.declared()) {
    const std::string home = types.namespace_of(*type);
    if (type->is == type_tree::form::enumeration) {
      first += in_namespace(home, types.definition_of(*type));
      continue;
    }
    const std::string name = type->text != nullptr ? type->text()->name : short_name(*type);
    first += fmt::format("namespace {} {{ struct {}; }}\n", home, name);
    std::string text = type->text != nullptr
                           ? using_declarations(*type->text(), types) + definition_of(*type->text(), types)
                           : types.definition_of(*type);
    if (name != short_name(*type)) text += fmt::format("using {} = {};\n", short_name(*type), name);
    structs += in_namespace(home, text + size_assertion(name, type->size));
  }
  return first + structs;
}

std::string functor_text(const kernel_callee& called, const user_types& types) {
  std::string all;
  std::size_t number = 0;
  for (const text_ptr& each : with_helpers(called.text)) {
    if (const type_tree* type = type_defined_by(*each, types)) {
      all += fmt::format("using {}::{};\n", types.namespace_of(*type), each->name);
      continue;
    }
    // A name may mean another type in a helper.
    const std::string declarations = using_declarations(*each, types);
    const std::string text = declarations + definition_of(*each, types);
    const bool stands_apart = !called.text->helpers.empty() && !declarations.empty();
    all += stands_apart ? fmt::format("inline namespace text{} {{\n{}}}\n", number++, text) : text;
  }
  const bool is_passed = called.text->form == text_form::members && called.signature->size > 0;
  return is_passed ? all + size_assertion(called.text->name, called.signature->size) : all;
}

}  // namespace

bool has_source_functors(const kernel& printed) {
  return std::ranges::any_of(printed.callees, [](const callee& each) { return each.text->form != text_form::linked; });
}

std::string user_code_of(listing& out) {
  const kernel& printed = out.printed;
  if (!has_source_functors(printed)) return {};
  std::string text = fmt::format("{}\nnamespace user {{\n{}", user_code_heading, types_text(out.types));
  for (std::uint32_t home = 0; home < printed.callees.size(); ++home) {
    if (is_home(printed, home))
      text += in_namespace(fmt::format("source{}", home), functor_text(printed.callees[home], out.types));
  }
  text += "\n}  // namespace user\n\n";

  std::string all = text + out.text;
  if (all.find("_distribution") != std::string::npos || mentions(all, "default_random_engine") ||
      mentions(all, "minstd_rand")) {
    const std::string engines = paste_parts({"user/random_numbers.hpp"});
    text.insert(0, fmt::format("namespace user::fuselage::stl::inline random {{\n\n{}}}\n\n", engines));
    all += engines;
  }
  out.parts.merge(library_parts_for(all));
  if (out.is_cuda) return text;
  return fmt::format("namespace user {{\n\n{}}}  // namespace user\n\n{}", paste_parts({"user/cuda_names.hpp"}), text);
}

std::vector<text_ptr> pasted_texts(const kernel& printed, const user_types& types) {
  std::vector<text_ptr> all;
  for (const type_tree* type : types.declared()) {
    if (type->text != nullptr) all.push_back(type->text());
  }
  for (std::uint32_t home = 0; home < printed.callees.size(); ++home) {
    if (!is_home(printed, home)) continue;
    for (const text_ptr& each : with_helpers(printed.callees[home].text)) {
      if (type_defined_by(*each, types) == nullptr) all.push_back(each);
    }
  }
  return all;
}

std::string user_name_of(const kernel& printed, std::uint32_t callee) {
  return fmt::format("user::source{}::{}", home_of(printed, callee), name_in_kernel(*printed.callees[callee].text));
}

std::string changing_call(const std::string& functor, std::string_view references) {
  std::vector<std::string> cells;
  std::string arguments;
  for (const char mark : references) {
    if (mark != ')' && !arguments.empty() && !arguments.ends_with('(')) arguments += ", ";
    if (mark == '(' && !arguments.empty()) arguments += "user::std::forward_as_tuple";
    arguments += mark == '*' ? cells.emplace_back(fmt::format("cell{}", cells.size())) : std::string(1, mark);
  }
  return fmt::format("[&](auto {}) {{ {}{}; return user::std::make_tuple({}); }}", fmt::join(cells, ", auto "), functor,
                     arguments, fmt::join(cells, ", "));
}

bool mentions(const kernel& printed, std::string_view word) {
  return std::any_of(printed.callees.begin(), printed.callees.end(),
                     [&](const kernel_callee& each) { return mentions(*each.text, word); });
}

}  // namespace fuselage::detail::fusion
