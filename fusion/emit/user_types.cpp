#include "fusion/emit/user_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

namespace fuselage::detail::fusion {
namespace {

using form = type_tree::form;

/// A template's instance becomes a plain struct.
std::string qualified_name(const type_tree& record) {
  const std::string name = std::regex_replace(record.name, std::regex(R"(\s|^::)"), "");
  return name.find('<') == std::string::npos ? name : std::regex_replace(name, std::regex(R"(\W)"), "_");
}

std::string declared_member(const type_tree& type, const std::string& name) {
  if (type.is != form::c_array) return fmt::format("{} {}", user_type_name(type), name);
  return declared_member(*type.parts[0].type, fmt::format("{}[{}]", name, type.parts.size()));
}

/// Something of each part, in the order in which the parts are declared.
template <class Describe>
std::vector<std::string> in_declared_order(const type_tree& type, const Describe& describe) {
  std::multimap<std::ptrdiff_t, std::string> by_offset;
  for (const type_tree::part& each : type.parts) by_offset.emplace(each.offset, describe(each));
  std::vector<std::string> sorted;
  for (auto& [offset, text] : by_offset) sorted.push_back(std::move(text));
  return sorted;
}

}  // namespace

std::string user_type_name(const type_tree& type) {
  const auto parts = in_declared_order(type, [](const type_tree::part& each) { return user_type_name(*each.type); });
  switch (type.is) {
    case form::number:
      return type.name;
    case form::narrow:
      return fmt::format("user::fl::{}", type.name);
    case form::complex:
      return fmt::format("user::fl::complex<{}>", parts[0]);
    case form::tuple:
    case form::pair:
      return fmt::format("user::std::{}<{}>", type.is == form::pair ? "pair" : "tuple", fmt::join(parts, ", "));
    case form::record:
      return "user::" + qualified_name(type);
    default:
      return fmt::format("user::std::array<{}, {}>", parts[0], parts.size());
  }
}

std::string user_value(const type_tree& type, std::vector<std::string>::const_iterator& leaves) {
  if (type.is == form::narrow) return fmt::format("{}::from_bits({})", user_type_name(type), *leaves++);
  if (type.is == form::number) {
    // A kernel's own types are those that are as wide on every system.
    const std::string_view name = type.name;
    return name == "char" || name == "long" || name == "unsigned long" ? fmt::format("({}){}", name, *leaves++)
                                                                       : *leaves++;
  }
  const auto parts =
      in_declared_order(type, [&](const type_tree::part& each) { return user_value(*each.type, leaves); });
  const std::string list = fmt::format("{{{}}}", fmt::join(parts, ", "));
  return type.is == form::c_array ? list : user_type_name(type) + (type.is == form::array ? "{" + list + "}" : list);
}

std::vector<std::string> user_leaves(const type_tree& type, const std::string& value) {
  if (type.parts.empty()) return {type.is == form::narrow ? value + ".bits()" : value};
  std::vector<std::string> all;
  for (std::size_t k = 0; k < type.parts.size(); ++k) {
    const std::string part = type.is == form::record    ? fmt::format("{}.{}", value, type.parts[k].name)
                             : type.is == form::complex ? value + (k == 0 ? ".real()" : ".imag()")
                             : type.is == form::c_array ? fmt::format("{}[{}]", value, k)
                                                        : fmt::format("user::std::get<{}>({})", k, value);
    for (std::string& leaf : user_leaves(*type.parts[k].type, part)) all.push_back(std::move(leaf));
  }
  return all;
}

void find_structs(const type_tree& type, std::vector<const type_tree*>& found) {
  for (const type_tree::part& each : type.parts) find_structs(*each.type, found);
  if (type.is != form::record) return;
  const auto has_its_name = [name = qualified_name(type)](const type_tree* other) {
    return qualified_name(*other) == name;
  };
  if (std::none_of(found.begin(), found.end(), has_its_name)) found.push_back(&type);
}

std::string short_name(const type_tree& record) {
  const std::string name = qualified_name(record);
  return name.substr(name.rfind(':') + 1);
}

std::string user_struct(const type_tree& record) {
  const auto members =
      in_declared_order(record, [](const type_tree::part& each) { return declared_member(*each.type, each.name); });
  std::string text = fmt::format("struct alignas({1}) {0} {{\n  {2};\n}};\nstatic_assert(sizeof({0}) == {3});\n",
                                 short_name(record), record.alignment, fmt::join(members, ";\n  "), record.size);
  const std::string name = qualified_name(record);
  const std::size_t last_colons = name.rfind("::");
  return last_colons == std::string::npos ? text
                                          : fmt::format("namespace {} {{\n{}}}\n", name.substr(0, last_colons), text);
}

}  // namespace fuselage::detail::fusion
