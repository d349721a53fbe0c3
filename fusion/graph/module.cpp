#include "fusion/graph/module.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusion/scalar/print.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {

std::string text_of(size printed) { return fmt::format("{}{}", printed.is_constant() ? "" : "$", printed.number()); }

std::string text_of(node_id operand, use as) {
  constexpr std::array words{"", "heads=", "position=", "mask=", "count=", "table=", "written=", "to="};
  return fmt::format(" {}#{}", words[static_cast<std::size_t>(as)], operand);
}

std::string text_of(const module& printed) {
  std::string text;
  for (node_id id = 0; id < printed.nodes.size(); ++id) {
    const module::node& n = printed.nodes[id];
    const char* length = n.shape != rank::sequence ? "" : n.is_dynamic ? "[?]" : "[]";
    text += fmt::format("  #{}: {}{} = {}", id, text_of(n.element), length, n.name);
    for (const module::edge& input : n.inputs) text += text_of(input.to, input.as);
    std::string functors;
    each_field(n.op, cases{[&](const size& bound) { text += " " + text_of(bound); },
                           [&](const functor& f) { functors += f.code ? text_of(f.code->statements) : ""; },
                           [](const auto&) {}});
    text += (n.row == none ? "\n" : fmt::format(" for each #{}\n", n.row)) + functors;
  }
  text += "  roots:";
  for (const node_id root : printed.roots) text += text_of(root, use::item);
  return text + "\n";
}

void verify(const module& checked) {
  std::size_t inputs = 0;
  for (node_id id = 0; id < checked.nodes.size(); ++id) {
    const module::node& n = checked.nodes[id];
    inputs += std::holds_alternative<stages::input>(n.op) ? 1 : 0;
    ensure((n.element == nullptr) == (n.shape == rank::effect), "a stage's element does not suit its rank");
    ensure(n.row == none || (n.row <= id && std::holds_alternative<stages::row>(checked.nodes[n.row].op)),
           "a stage belongs to what is no row");
    for (const module::edge& input : n.inputs)
      ensure(input.to < id && checked.nodes[input.to].shape != rank::effect, "a stage's input is no earlier value");
    const auto check_functor = [&](const functor& f) {
      ensure(f.first_input + f.inputs <= n.inputs.size(), "a functor's operands are not among its stage's inputs");
      if (f.code) verify(f.code->statements);
    };
    each_field(n.op,
               cases{check_functor, [](const size& bound) { ensure(!bound.is_constant(), "a size is not bound"); },
                     [](const auto&) {}});
  }
  ensure(inputs == checked.memory.size(), "an input has no memory class");
  for (const node_id root : checked.roots)
    ensure(root < checked.nodes.size() && checked.nodes[root].row == none, "a root is missing, or belongs to a row");
}

}  // namespace fuselage::detail::fusion
