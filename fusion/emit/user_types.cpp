#include "fusion/emit/user_types.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fusion/emit/statements.hpp"
#include "fusion/scalar/construction.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

using form = type_tree::form;

/// Something of each part, asked for in the order of the leaves, and given in the order in which the parts are
/// declared.
template <class Describe>
std::vector<std::string> in_declared_order(const type_tree& type, const Describe& describe) {
  std::multimap<std::ptrdiff_t, std::string> by_offset;
  for (const type_tree::part& each : type.parts) by_offset.emplace(each.offset, describe(each));
  std::vector<std::string> sorted;
  for (auto& [offset, text] : by_offset) sorted.push_back(std::move(text));
  return sorted;
}

/// Whether a kernel's form of the struct takes a value for each member in braces.
bool takes_list(const type_tree& record) { return record.text == nullptr && construction_of(record).is_aggregate; }

}  // namespace

user_types::user_types(const kernel& printed) {
  for (std::uint32_t home = 0; home < printed.callees.size(); ++home) {
    std::vector<const type_tree*> signature;
    for (std::uint32_t k = home; k < printed.callees.size(); ++k) {
      if (home_of(printed, k) != home) continue;
      const call_signature& called = *printed.callees[k].signature;
      signature.insert(signature.end(), called.parameters.begin(), called.parameters.end());
      if (called.result != nullptr) signature.push_back(called.result);
    }
    if (!is_home(printed, home)) continue;
    for (const type_tree* type : signature) add(*type);
    const source_text& functor = *printed.callees[home].text;
    bind(functor, signature);
    for (const text_ptr& helper : functor.helpers) bind(*helper, signature, true);
  }
}

void user_types::bind(const source_text& text, const std::vector<const type_tree*>& signature, bool is_helper) {
  const name_bindings& bound = bindings_.try_emplace(&text, bind_names(text, signature, is_helper)).first->second;
  for (const auto& [name, type] : bound.plain_names) add(*type);
  for (const name_bindings::qualified& each : bound.qualified_names) add(*each.type);
}

void user_types::add(const type_tree& type) {
  if (!met_.insert(&type).second) return;
  for (const type_tree::part& each : type.parts) {
    if (each.type->is != form::pointer) add(*each.type);
  }
  if (type.text != nullptr) bind(*type.text(), {&type});
  if (is_declared(type)) declared_.push_back(&type);
  // Every struct is declared before any is defined, so a pointer's target can come later.
  for (const type_tree::part& each : type.parts) add(*each.type);
  if (type.target != nullptr) add(*type.target());
}

std::string user_types::namespace_of(const type_tree& type) const {
  return fmt::format("type{}", std::find(declared_.begin(), declared_.end(), &type) - declared_.begin());
}

std::string user_types::name_of(const type_tree& type) const {
  if (is_declared(type)) return fmt::format("user::{}::{}", namespace_of(type), short_name(type));
  const auto parts = in_declared_order(type, [&](const type_tree::part& each) { return name_of(*each.type); });
  switch (type.is) {
    case form::number:
    case form::wide:
      return std::string(type.name);
    case form::narrow:
      return fmt::format("user::fl::{}", type.name);
    case form::enumeration:
    case form::record:
      return fmt::format("user::{}", type.name);
    case form::unknown:
      return type.name == "void" ? "void" : "user::unknown";
    case form::pointer:
      return fmt::format("{}{}*", type.target()->is == form::c_array ? "user::unknown" : name_of(*type.target()),
                         type.is_target_const ? " const" : "");
    case form::complex:
      return fmt::format("user::fl::complex<{}>", parts[0]);
    case form::tuple:
    case form::pair:
      return fmt::format("user::std::{}<{}>", type.is == form::pair ? "pair" : "tuple", fmt::join(parts, ", "));
    default:
      return fmt::format("user::std::array<{}, {}>", parts[0], parts.size());
  }
}

std::string user_types::value_of(const type_tree& type, leaf_cursor& leaves) const {
  const std::string name = name_of(type);
  if (type.is == form::narrow) return fmt::format("{}::from_bits({})", name, *leaves++);
  if (type.is == form::wide) {
    leaves += 2;
    return fmt::format("{}(__uint128_t({}) << 64 | {})", name, leaves[-2], leaves[-1]);
  }
  if (type.is == form::number || type.is == form::enumeration || type.is == form::pointer) {
    // A kernel's own types are those that are as wide on every system.
    const bool is_own = type.is == form::number && name != "long" && name != "unsigned long" &&
                        !name.starts_with("char") && name != "wchar_t";
    return is_own ? *leaves++ : fmt::format("({}){}", name, *leaves++);
  }
  if (type.is == form::record && !takes_list(type)) {
    return fmt::format("[&] {{ {} made{{{}}};{} return made; }}()", name, type.text != nullptr ? "" : "user::blank{}",
                       assignments(type, "made", leaves));
  }
  const auto parts = in_declared_order(type, [&](const type_tree::part& each) { return value_of(*each.type, leaves); });
  const std::string list = fmt::format("{{{}}}", fmt::join(parts, ", "));
  return type.is == form::c_array ? list : name + (type.is == form::array ? "{" + list + "}" : list);
}

/// Of each member of a struct, or each item of an array.
std::string user_types::assignments(const type_tree& type, const std::string& place, leaf_cursor& leaves) const {
  std::string all;
  for (std::size_t k = 0; k < type.parts.size(); ++k) {
    const type_tree& part = *type.parts[k].type;
    const std::string inner =
        type.is == form::c_array ? fmt::format("{}[{}]", place, k) : fmt::format("{}.{}", place, type.parts[k].name);
    if (part.is == form::c_array) {
      all += assignments(part, inner, leaves);
    } else if (part.is == form::enumeration && type.is == form::record) {
      all += fmt::format(" {0} = decltype({0})({1});", inner, *leaves++);  // The struct's own text may define it.
    } else {
      all += fmt::format(" {} = {};", inner, value_of(part, leaves));
    }
  }
  return all;
}

std::string user_types::declared_member(const type_tree& type, const std::string& name) const {
  if (type.is != form::c_array) return fmt::format("{} {}", name_of(type), name);
  return declared_member(*type.parts[0].type, fmt::format("{}[{}]", name, type.parts.size()));
}

std::string user_types::members_of(const type_tree& record) const {
  const construction& built = construction_of(record);
  std::vector<std::string> initial;
  for (std::size_t k = 0; k < built.initial.size(); ++k)
    initial.push_back(constant_text(record.element()->fields[k].of, built.initial[k].value_or(0)));
  auto next = initial.cbegin();
  const auto members = in_declared_order(record, [&](const type_tree::part& each) {
    const auto first = built.initial.begin() + (next - initial.cbegin());
    const std::string value = value_of(*each.type, next);
    const bool is_set = std::any_of(first, built.initial.begin() + (next - initial.cbegin()),
                                    [](const auto& bits) { return bits.has_value(); });
    return declared_member(*each.type, each.name) + (is_set ? " = " + value : "");
  });

  std::string text;
  std::size_t end = 0;
  std::size_t k = 0;
  for (const type_tree::part* each : declared_parts(record)) {
    // A member may have an `alignas` of its own. Unnamed bit-fields take no value from a list.
    const auto offset = static_cast<std::size_t>(each->offset);
    if (offset >= end + each->type->alignment)
      text += fmt::format("  char {};\n", fmt::join(std::vector<const char*>(offset - end, ":8"), ", "));
    text += fmt::format("  {};\n", members[k++]);
    end = offset + each->type->size;
  }
  return text;
}

std::string user_types::constructors_of(const type_tree& record) const {
  const construction& built = construction_of(record);
  const std::string name = short_name(record);
  std::string text = fmt::format("  explicit {}(user::blank) {{}}\n", name);
  if (built.has_default) text += fmt::format("  {}() = default;\n", name);
  std::vector<std::string> parameters;
  std::vector<std::string> initialisers;
  for (const type_tree::part* each : declared_parts(record)) {
    parameters.push_back(declared_member(*each->type, each->name));
    initialisers.push_back(fmt::format("{0}({0})", each->name));
    if (built.memberwise.contains(parameters.size())) {
      text += fmt::format("  constexpr {}({}) : {} {{}}\n", name, fmt::join(parameters, ", "),
                          fmt::join(initialisers, ", "));
    }
  }
  return text;
}

std::string user_types::definition_of(const type_tree& type) const {
  constexpr const char* for_constants = "using namespace ::fuselage::parts::numbers;\n";
  const std::string name = short_name(type);
  if (type.is == form::record) {
    return fmt::format("{}struct alignas({}) {} {{\n{}{}}};\n", type.default_construct != nullptr ? for_constants : "",
                       type.alignment, name, members_of(type), takes_list(type) ? "" : constructors_of(type));
  }
  const std::string_view underlying = type.parts[0].type->name;
  std::string text =
      fmt::format("{}enum {}{} : {} {{\n", for_constants, type.is_scoped ? "class " : "", name, underlying);
  for (const auto& [enumerator, bits] : enumerators_in(type))
    text += fmt::format("  {} = ({}){},\n", enumerator, underlying, constant_text(type::i64, bits));
  text += "};\n";
  // The built-in operator must not take the place of the program's own.
  for (const char* symbol : type.own_operators)
    text += fmt::format("void operator{0}({1}, {1}) = delete;\n", symbol, name);
  return text;
}

std::vector<std::string> user_leaves(const type_tree& type, const std::string& value) {
  if (type.is == form::wide) return {value + " >> 64", value};
  if (type.is == form::pointer) return {fmt::format("(u64){}", value)};
  if (type.is == form::enumeration) return {fmt::format("({}){}", type.parts[0].type->name, value)};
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

std::uint32_t home_of(const kernel& printed, std::uint32_t callee) {
  // The same macro text may mean other types in another place.
  const source_text& own = *printed.callees[callee].text;
  const auto is_same = [&](const kernel_callee& other) {
    return other.text->key == own.key && (own.form == text_form::function || other.text->place == own.place);
  };
  return std::find_if(printed.callees.begin(), printed.callees.end(), is_same) - printed.callees.begin();
}

bool is_home(const kernel& printed, std::uint32_t callee) {
  return printed.callees[callee].text->form != text_form::linked && home_of(printed, callee) == callee;
}

}  // namespace fuselage::detail::fusion
