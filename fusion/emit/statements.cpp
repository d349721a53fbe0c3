#include "fusion/emit/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "fusion/emit/blocks.hpp"
#include "fusion/emit/linked_calls.hpp"
#include "fusion/emit/user_code.hpp"
#include "fusion/emit/user_types.hpp"
#include "fusion/scalar/linked.hpp"
#include "fusion/scalar/operations.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

template <class Float, class Bits>
std::string float_text(Bits bits, const char* name, const char* suffix) {
  const auto value = std::bit_cast<Float>(bits);
  if (!std::isnormal(value) && bits << 1 != 0)
    return fmt::format("fl::bit_cast<{}>({:#x}U{})", name, bits, sizeof bits == 8 ? "LL" : "");
  const std::string digits = fmt::format("{}", value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") + suffix;
}

class section_printer {
 public:
  section_printer(listing& out, const section& part, const layout* operands, const layout* result)
      : out_(out),
        part_(part),
        operands_(operands),
        result_(result),
        names_(part.statements.size()),
        declared_(part.statements.size()) {}

  void print() {
    for (const step& next : arrange_in_blocks(part_.statements)) {
      const statement& s = part_.statements[next.id];
      switch (next.action) {
        case step::declare:
          declared_[next.id] = true;
          out_.line(fmt::format("{} {}{{}};", spelling_of(s.of), name(next.id)));
          break;
        case step::open:
          out_.open(s.code == op::loop ? "while (true)" : fmt::format("if ({})", name(s.a)));
          break;
        case step::close:
          out_.close();
          break;
        case step::run:
          print(next.id, s);
          break;
      }
    }
    if (returned_.empty()) return;
    out_.line(result_ != nullptr ? fmt::format("return {};", element_text(out_, *result_, returned_))
                                 : fmt::format("return {{{}}};", fmt::join(returned_, ", ")));
  }

 private:
  const std::string& name(value_id id) {
    if (names_[id].empty()) names_[id] = new_name(id);
    return names_[id];
  }

  std::string new_name(value_id id) {
    const statement& s = part_.statements[id];
    switch (s.code) {
      case op::constant:
        return constant_text(s.of, s.bits);
      case op::argument:
        return out_.names.arguments[s.slot];
      case op::parameter:
        return (s.slot == 0 ? "a" : "b") + member_of(*operands_, s.leaf);
      case op::index:
        return "i";
      case op::chunk:
        return "chunk";
      case op::merged_count:
        return "kept";
      case op::local_index:
        return "item";
      case op::block_index:
        return "block.number";
      case op::block_size:
        return "block.threads";
      case op::block_count:
        return "block.count";
      default:
        const auto label = part_.labels.find(id);
        return fmt::format("{}v{}", label == part_.labels.end() ? "" : stem_of(label->second), out_.values++);
    }
  }

  std::string place(const statement& s) {
    const kernel& printed = out_.printed;
    if (s.code == op::load_tile || s.code == op::store_tile) {
      return out_.names.accesses[s.slot] + "[item]" +
             member_of(*printed.arguments[printed.accesses[s.slot].buffer].element, s.leaf);
    }
    return fmt::format("{}[{}]{}", out_.names.arguments[s.slot], name(s.a),
                       member_of(*printed.arguments[s.slot].element, s.leaf));
  }

  std::string computation(const statement& s) {
    const operation_row& row = row_of(s.code);
    const type operand = part_.statements[s.a].of;
    if (s.code == op::cast && (is_narrow(operand) || is_narrow(s.of))) {
      out_.parts.insert("common/narrow.hpp");
      return is_narrow(s.of) ? fmt::format("fl::to_{}({})", spelling_of(s.of), name(s.a))
                             : fmt::format("fl::from_{}({})", spelling_of(operand), name(s.a));
    }
    // Linked code is contracted to fused multiply-adds, and with it the whole kernel, but for these.
    if (s.code == op::multiply && is_float(s.of) && out_.is_cuda && !out_.printed.fast_math &&
        !linked_functions(out_.printed).empty())
      return fmt::format("__{}mul_rn({}, {})", s.of == type::f32 ? 'f' : 'd', name(s.a), name(s.b));
    const bool plain_cast = s.code == op::cast && (is_float(s.of) || s.of == type::boolean);
    const spelling& how =
        (!is_float(operand) || plain_cast) && row.on_integers.pattern != nullptr ? row.on_integers : row.on_floats;
    if (how.part != nullptr) out_.parts.insert(how.part);
    const auto text = [&](value_id id) { return id == no_value ? std::string() : name(id); };
    return fmt::format(fmt::runtime(how.pattern), text(s.a), text(s.b), text(s.c), fmt::arg("type", spelling_of(s.of)),
                       fmt::arg("libm", out_.is_cuda ? "" : "__builtin_"),
                       fmt::arg("f", operand == type::f32 ? "f" : ""));
  }

  std::string atomic(const statement& s) {
    out_.parts.insert(out_.is_cuda ? "cuda/atomic.cuh" : "cpu/atomic.hpp");
    return fmt::format("{}({}, {}{})", atomic_name(s.code), place(s), name(s.b),
                       s.c == no_value ? "" : ", " + name(s.c));
  }

  const type_tree* result_of(const statement& call) const { return out_.printed.callees[call.slot].signature->result; }

  bool is_linked(const statement& call) const { return linked_of(out_.printed.callees[call.slot]) != nullptr; }

  std::string call(const statement& s) {
    std::vector<std::string> passed;
    for (value_id id = s.a; id != no_value; id = part_.statements[id].b) passed.push_back(name(part_.statements[id].a));
    std::reverse(passed.begin(), passed.end());

    const kernel_callee& called = out_.printed.callees[s.slot];
    if (is_linked(s)) {
      if (s.b != no_value) passed.insert(passed.begin(), name(s.b));
      return fmt::format("{}::call({})", linked_name_of(s.slot), fmt::join(passed, ", "));
    }

    std::vector<std::string> given;
    if (called.signature->first == call_signature::lead::thread)
      given.emplace_back("user::fl::thread{block.number, item, block.count, block.threads}");
    if (called.signature->first == call_signature::lead::shared_memory)
      given.push_back(fmt::format("block.shared<char>({})", out_.printed.shared_bytes));
    auto next = passed.cbegin();
    for (const type_tree* parameter : called.signature->parameters)
      given.push_back(out_.types.value_of(*parameter, next));

    // Each call has a copy of the functor, whose operator() need not be const.
    const std::string copy =
        called.text->form == text_form::members ? fmt::format("{{{}}}", s.b == no_value ? "" : name(s.b)) : "";
    const std::string functor = user_name_of(out_.printed, s.slot) + copy;
    const char* references = called.signature->references;
    return fmt::format("{}({})", references != nullptr ? changing_call(functor, references) : functor,
                       fmt::join(given, ", "));
  }

  std::string expression(const statement& s) {
    switch (s.code) {
      case op::variable:
      case op::read:
        return name(s.a);
      case op::load:
      case op::load_tile:
        return place(s);
      case op::call:
      case op::kept_call:
        return call(s);
      case op::returned:
        if (is_linked(part_.statements[s.a])) return fmt::format("{}.m{}", name(s.a), s.leaf);
        return user_leaves(*result_of(part_.statements[s.a]), name(s.a))[s.leaf];
      case op::check_index:
        return fmt::format("fl::check_index({}, {}, {})", name(s.a), name(s.b), name(s.c));
      case op::total:
        return out_.names.folds[s.slot] + ".total.value" + member_of(*out_.printed.folds[s.slot].element, s.leaf);
      case op::prefix:
        return out_.names.folds[s.slot] + ".value(item)" + member_of(*out_.printed.folds[s.slot].element, s.leaf);
      case op::has_prefix:
        return out_.names.folds[s.slot] + ".any(item)";
      case op::load_shared:
        return fmt::format("saved{}_items[item]", s.slot);
      case op::neighbour:
        return s.bits != 0 ? fmt::format("{0} + ({0} + 1 < {1})", name(s.a), name(s.b))
                           : fmt::format("{0} - ({0} > 0)", name(s.a));
      case op::mapped:
        return fmt::format("view{}.position({})", s.slot, name(s.a));
      case op::tap:
        return fmt::format("domain{}.position({}, {})", s.leaf, name(s.a), offset_text(offset_of(s)));
      case op::is_inside:
        return out_.visited.contains(s.leaf) && part_.statements[s.a].code == op::index
                   ? fmt::format("taps{}.is_inside(item, {})", s.leaf, offset_text(offset_of(s)))
                   : fmt::format("domain{0}.is_inside(domain{0}.locate({1}), {2})", s.leaf, name(s.a),
                                 offset_text(offset_of(s)));
      case op::has_total:
        return out_.names.folds[s.slot] + ".total.any";
      default:
        return is_atomic(s.code) ? atomic(s) : computation(s);
    }
  }

  /// Collects an element leaf by leaf, and gives it once it is whole.
  std::string gather(const layout& element, value_id leaf) {
    gathered_.push_back(name(leaf));
    if (gathered_.size() < element.fields.size()) return {};
    return element_text(out_, element, std::exchange(gathered_, {}));
  }

  void print(value_id id, const statement& s) {
    switch (s.code) {
      case op::pass:
        return;
      case op::exit_unless:
        return out_.line(fmt::format("if (!{}) break;", name(s.a)));
      case op::assign:
        return out_.line(fmt::format("{} = {};", name(s.a), name(s.b)));
      case op::store:
        return out_.line(fmt::format("{} = {};", place(s), name(s.b)));
      case op::store_tile:
        return out_.line(fmt::format("{} = {};", place(s), name(s.a)));
      case op::require:
        return out_.line(fmt::format("fl::require({}, fl::problem({}), {}, {}, {});", name(s.a), s.bits, name(s.b),
                                     name(s.c), out_.names.arguments[s.slot]));
      case op::store_shared:
        return out_.line(fmt::format("saved{}_results[item] = {};", s.slot, name(s.a)));
      case op::restart:
        return out_.line(out_.names.folds[s.slot] + ".restart(item);");
      case op::result:
        return returned_.push_back(name(s.a));
      case op::feed:
      case op::accumulate:
        if (const std::string whole = gather(*out_.printed.folds[s.slot].element, s.a); !whole.empty()) {
          out_.line(fmt::format("{}.add(item, {});", out_.names.folds[s.slot], whole));
        }
        return;
      default:
        const std::string value = expression(s);
        if (declared_[id]) return out_.line(fmt::format("{} = {};", name(id), value));
        if ((is_atomic(s.code) || is_call(s.code)) && !is_used(id)) return out_.line(value + ";");
        if (s.of == type::none && is_linked(s)) return out_.line(fmt::format("const auto {} = {};", name(id), value));
        if (s.of == type::none)
          return out_.line(fmt::format("{} const {} = {};", out_.types.name_of(*result_of(s)), name(id), value));
        out_.line(
            fmt::format("{}{} {} = {};", s.code == op::variable ? "" : "const ", spelling_of(s.of), name(id), value));
    }
  }

  bool is_used(value_id id) {
    if (used_.empty()) {
      for (const statement& s : part_.statements) used_.insert({s.a, s.b, s.c});
    }
    return used_.contains(id);
  }

  listing& out_;
  const section& part_;
  const layout* operands_;
  const layout* result_;
  std::vector<std::string> names_;
  std::vector<bool> declared_;
  std::vector<std::string> gathered_;
  std::vector<std::string> returned_;
  std::set<value_id> used_;
};

}  // namespace

void listing::line(std::string_view content) {
  if (!content.empty()) text.append(2 * depth, ' ').append(content);
  text += '\n';
}

void listing::open(std::string_view heading) {
  line(fmt::format("{} {{", heading));
  ++depth;
}

void listing::close(std::string_view ending) {
  --depth;
  line(ending);
}

void print_section(listing& out, const section& part, const layout* operands, const layout* result) {
  section_printer(out, part, operands, result).print();
}

void print_domains(listing& out) {
  for (std::size_t number = 0; number < out.printed.views.size(); ++number) {
    const view_map& view = out.printed.views[number];
    if (!view.used) continue;
    const auto text = [&](argument_id id, std::int64_t otherwise = 0) {
      return id != none ? out.names.arguments[id] : std::to_string(otherwise);
    };
    std::vector<std::string> axes;
    for (const view_map::axis& each : view.axes) {
      const std::string extent =
          each.extent == none ? "" : fmt::format(", {}, {}", text(each.extent), text(each.multiplier));
      axes.push_back(fmt::format("{{{}{}}}", text(each.stride, each.constant), extent));
    }
    out.parts.insert("common/index_map.hpp");
    out.line(fmt::format("const fl::index_map<{}, {}, {}> view{}{{{}, {{{}}}}};", axes.size(), view.run,
                         view.has_dense_rows(), number, text(view.offset), fmt::join(axes, ", ")));
  }

  constexpr std::array edges{"clamp", "wrap", "constant", "valid"};
  for (std::size_t number = 0; number < out.printed.stencils.size(); ++number) {
    const stencil_domain& array = out.printed.stencils[number];
    if (!array.used) continue;
    std::vector<std::string> extents;
    for (const argument_id id : array.extents)
      extents.push_back((out.printed.arguments[id].is == argument::role::buffer ? "*" : "") + out.names.arguments[id]);
    out.parts.insert("common/stencil_domain.hpp");
    out.line(fmt::format("const fl::stencil_domain<{}, fl::edge::{}> domain{}({}, {}, {});", array.form.dimensions,
                         edges[static_cast<std::size_t>(array.form.edge)], number, offset_text(array.form.lowest),
                         offset_text(array.form.highest), fmt::join(extents, ", ")));
  }
}

std::string element_text(const listing& out, const layout& element, const std::vector<std::string>& leaves) {
  return is_bare(element) ? leaves[0] : fmt::format("{}::of({})", out.names.type_of(&element), fmt::join(leaves, ", "));
}

std::string atomic_name(op atomic) {
  constexpr std::array names{"add", "min", "max", "and", "or", "xor", "exchange", "compare_exchange"};
  return fmt::format("fl::atomic_{}", names[static_cast<int>(atomic) - static_cast<int>(op::atomic_add)]);
}

std::string offset_text(const tap_offset& by) { return fmt::format("{{{}}}", fmt::join(by, ", ")); }

std::string constant_text(type of, std::uint64_t bits) {
  const auto number = static_cast<std::int64_t>(widened(of, bits));
  switch (of) {
    case type::boolean:
      return bits != 0 ? "true" : "false";
    case type::f32:
      return float_text<float>(static_cast<std::uint32_t>(bits), "float", "f");
    case type::f64:
      return float_text<double>(bits, "double", "");
    case type::i32:
      return number == INT32_MIN ? "int(0x80000000U)" : fmt::format("{}", number);
    case type::u32:
      return fmt::format("{}U", bits);
    case type::i64:
      return number == INT64_MIN ? "i64(1ULL << 63)" : fmt::format("{}LL", number);
    case type::u64:
      return fmt::format("{}ULL", bits);
    default:
      return fmt::format("{}({})", spelling_of(of), number);
  }
}

}  // namespace fuselage::detail::fusion
