// The printers and the verifiers of kernels and programs.
#include "fusion/scalar/print.hpp"

#include <fmt/format.h>

#include "fusion/plan/program.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

/// The length of the list that a statement's `slot` refers to, or `none` if there is no such list.
std::size_t slots_for(const statement& s, const kernel& owner) {
  if (s.code == op::argument || s.code == op::require || s.code == op::load || writes_table(s.code))
    return owner.arguments.size();
  if (s.code == op::load_tile || s.code == op::store_tile) return owner.accesses.size();
  if (s.code == op::accumulate || s.code == op::feed || s.code == op::restart || reads_fold(s.code))
    return owner.folds.size();
  if (s.code == op::mapped) return owner.views.size();
  return is_call(s.code) ? owner.callees.size() : none;
}

std::string text_of(const size_rules& printed) {
  constexpr std::array words{"", "+", "-", "*", "/", "%", "min", "max", "<<", "bit_width"};
  std::string text;
  std::size_t id = printed.given;
  for (const auto& [what, a, b] : printed.derivations) {
    text += what == size_rules::operation::constant
                ? fmt::format("  ${} = {}\n", id++, a)
                : fmt::format("  ${} = ${} {} ${}\n", id++, a, words[static_cast<std::size_t>(what)], b);
  }
  for (const auto& [a, b, tests_less, expected] : printed.guards)
    text += fmt::format("  guard ${} {} ${}\n", a, tests_less ? expected ? "<" : ">=" : expected ? "==" : "!=", b);
  if (!printed.all_different.empty())
    text += fmt::format("  guard all different: ${}\n", fmt::join(printed.all_different, " $"));
  return text;
}

}  // namespace

std::string text_of(const kernel& printed) {
  std::string text = fmt::format("kernel {}\n", printed.name);
  for (const argument_id id : printed.passed) {
    const argument& given = printed.arguments[id];
    text += fmt::format("  argument {}: {}", id, name_of(given.is));
    text += given.is == argument::role::buffer ? fmt::format(" {}\n", given.number)
            : given.binding != none            ? fmt::format(" ${}\n", given.binding)
                                               : "\n";
  }
  const auto add = [&](std::string_view heading, const section& part) {
    if (!part.empty()) text += fmt::format("  {}:\n{}", heading, text_of(part.statements));
  };
  for (std::size_t slot = 0; slot < printed.folds.size(); ++slot)
    add(fmt::format("{} {}", printed.folds[slot].scans ? "scan" : "reduction", slot), printed.folds[slot].combine);
  for (const helper& each : printed.helpers) add("helper", each.body);
  add("body", printed.body);
  add("per chunk", printed.per_chunk);
  add("epilogue", printed.epilogue);
  return text;
}

std::string text_of(const program& printed) {
  constexpr std::array origins{"result", "input", "temporary"};
  std::string text = text_of(printed.sizes);
  for (buffer_id id = 0; id < printed.buffers.size(); ++id) {
    const buffer& memory = printed.buffers[id];
    text += fmt::format("  buffer {}: {} {}[{}${}] for #{}\n", id, origins[static_cast<std::size_t>(memory.from)],
                        text_of(memory.element), memory.is_bound ? "at most " : "", memory.length, memory.node);
  }
  const auto line_of = cases{[](const steps::allocate& step) { return fmt::format("  allocate {}\n", step.buffer); },
                             [&](const steps::launch& step) {
                               return fmt::format("  launch {}\n", printed.kernels[step.kernel]->code().name);
                             },
                             [](const steps::release& step) { return fmt::format("  release {}\n", step.buffer); }};
  for (const program_step& each : printed.steps) text += std::visit(line_of, each);
  for (const auto& each : printed.kernels) text += "\n" + text_of(each->code());
  return text;
}

void verify(const kernel& checked) {
  for (const section* part : checked.sections()) {
    verify(part->statements);
    for (const statement& s : part->statements) {
      ensure(s.code != op::operand && s.code != op::table_size, "a functor's operand was not inlined");
      ensure(slots_for(s, checked) == none || s.slot < slots_for(s, checked), "a statement's slot is out of range");
    }
  }
  ensure(checked.size != none || checked.body.empty(), "a kernel has a body, but no items");
}

void verify(const program& checked) {
  const std::size_t values = checked.sizes.given + checked.sizes.derivations.size();
  std::vector<bool> is_live;
  for (const buffer& memory : checked.buffers) is_live.push_back(memory.from == buffer::origin::input);
  const auto allocate = [&](const steps::allocate& step) {
    ensure(!is_live[step.buffer] && (step.count == none || is_live[step.count]), "an allocation is out of order");
    ensure(checked.buffers[step.buffer].length < values, "a buffer's length is not bound");
    is_live[step.buffer] = true;
  };
  const auto launch = [&](const steps::launch& step) {
    const kernel& code = checked.kernels[step.kernel]->code();
    for (const argument_id id : code.passed) {
      const argument& given = code.arguments[id];
      ensure(given.is != argument::role::buffer || is_live[given.number], "a kernel's buffer is not allocated");
      ensure(given.binding == none || given.binding < values, "a kernel's argument is not bound");
    }
  };
  const auto release = [&](const steps::release& step) { is_live[step.buffer] = false; };
  for (const program_step& each : checked.steps) std::visit(cases{allocate, launch, release}, each);
  for (buffer_id id = 0; id < checked.buffers.size(); ++id)
    ensure(is_live[id] == (checked.buffers[id].from != buffer::origin::temporary), "a buffer is lost or left over");
}

}  // namespace fuselage::detail::fusion
