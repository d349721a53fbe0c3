#include "jit/linking/probe.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <map>
#include <optional>
#include <set>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::jit {
namespace {

using words = std::vector<std::string>;

words words_in(std::string_view text, const char* separators = " \t\n,{}()[];=+|!") {
  words all;
  boost::split(all, text, boost::is_any_of(separators));
  std::erase(all, "");
  return all;
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> all) {
  return std::ranges::find(all, word) != all.end();
}

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> all) {
  return std::ranges::any_of(all, [&](std::string_view each) { return word.starts_with(each); });
}

/// Such as `@%p1 ld.global.v2.f32 {%f1, %f2}, [%rd4+8];`
struct ptx_instruction {
  words opcode;    ///< Split at its dots. A label has only ":".
  words operands;  ///< With the address.
  bool is_predicated = false;
  bool is_in_probe = false;  ///< Or else in a function that it calls.
  std::string base;          ///< Of the address, if it has one.
  std::int64_t offset = 0;
  std::size_t base_place = 0;  ///< Among the operands.

  bool is(std::string_view name) const { return opcode[0] == name; }
  bool has(std::string_view part) const { return std::ranges::count(opcode, part) > 0; }

  /// Of a load or a store.
  std::int64_t bytes() const {
    const std::string& of = opcode.back();
    const std::size_t digits = of.find_first_of("0123456789");
    return std::stoi(of.substr(digits)) / 8 * (has("v8") ? 8 : has("v4") ? 4 : has("v2") ? 2 : 1);
  }
};

struct ptx_variable {
  bool is_table;  ///< Whether it lies in global memory and has initial values, as a constant does.
  bool is_empty;
};

struct ptx_module {
  std::map<std::string, ptx_variable> variables;
  std::vector<ptx_instruction> instructions;

  explicit ptx_module(std::string_view text) {
    std::string pending;
    for (std::string& line : words_in(text, "\n")) {
      line = line.substr(0, line.find("//"));
      const words found = words_in(line);
      if (found.empty()) continue;
      if (line[0] == '.') {
        if (std::ranges::count(found, ".entry") + std::ranges::count(found, ".func") > 0) {
          is_in_probe_ = std::ranges::count(found, ".entry") > 0;
          ++functions_;
        }
        declare(line, found);
      } else if (found.size() == 1 && found[0].ends_with(':')) {
        instructions.push_back({{":"}, {}, false, is_in_probe_, {}});
      } else if (!pending.empty() || (found[0][0] != '.' && line[0] != ')')) {
        pending += line + ' ';
        for (std::size_t end = 0; (end = pending.find(';')) != std::string::npos; pending.erase(0, end + 1))
          add(pending.substr(0, end));
        if (words_in(pending).empty()) pending.clear();
      }
    }
  }

 private:
  void declare(const std::string& line, const words& found) {
    const bool is_global = std::ranges::count(found, ".global") > 0;
    if (!is_global && std::ranges::count(found, ".const") == 0) return;
    const auto is_name = [](const std::string& word) { return word[0] != '.' && std::isdigit(word[0]) == 0; };
    const std::string& name = *std::ranges::find_if(found, is_name);
    const bool has_values = line.find('=') != std::string::npos;
    variables[name] = {is_global && has_values, !has_values && line.ends_with(".b8 " + name + "[1];")};
  }

  void add(std::string text) {
    // Each function has registers of its own.
    if (!is_in_probe_) boost::replace_all(text, "%", '%' + std::to_string(functions_));
    words found = words_in(text);
    const bool is_predicated = !found.empty() && found[0][0] == '@';
    if (is_predicated) found.erase(found.begin(), found.begin() + (found[0] == "@" ? 2 : 1));
    if (found.empty() || found[0][0] == '.') return;
    ptx_instruction made{words_in(found[0], ".:"), {found.begin() + 1, found.end()}, is_predicated, is_in_probe_, {}};
    if (const std::size_t open = text.find('['); open != std::string::npos) {
      const words address = words_in(text.substr(open, text.find(']') - open));
      made.base = address[0];
      made.base_place = words_in(text.substr(0, open)).size() - (words_in(text).size() - made.operands.size());
      made.offset = address.size() > 1 ? std::strtoll(address[1].c_str(), nullptr, 0) : 0;
    }
    instructions.push_back(std::move(made));
  }

  bool is_in_probe_ = false;
  int functions_ = 0;
};

class probe_reader {
 public:
  probe_reader(const ptx_module& code, const std::vector<const layout*>& cells)
      : code_(code), cells_(cells), stored_(cells.size()) {
    use_ = {std::vector<fusion::cell_use>(cells.size(), {false, false, false, false}), false, false, false};
    for (std::size_t k = 0; k < cells.size(); ++k) stored_[k].resize(cells[k]->size);
    for (const auto& [name, variable] : code.variables) variables_in_[name] = {name};
  }

  probe_findings read() && {
    // A loop may carry an address back to an earlier instruction.
    for (int pass = 0; pass < 2; ++pass)
      std::ranges::for_each(code_.instructions, [&](auto& each) { follow_variables(each); });
    for (const ptx_instruction& each : code_.instructions) {
      use_.multiplies |= each.is("mul") && (each.has("f32") || each.has("f64")) && !each.has("rn");
      if (each.is_in_probe) take(each);
    }
    for (std::size_t k = 0; k < cells_.size(); ++k) settle(use_.cells[k], *cells_[k], stored_[k]);
    return {std::move(use_), {changeable_.begin(), changeable_.end()}};
  }

 private:
  static constexpr int first_cell = 2;  ///< Among the parameter's addresses.

  /// Where a register points: into the functor, the result or a cell.
  struct pointer {
    int target;
    std::int64_t offset;
  };

  static bool moves_address(const ptx_instruction& at) {
    return is_any_of(at.opcode[0], {"mov", "cvta", "add", "sub", "selp", "mad"});
  }

  /// A constant table is only ever read through the non-coherent cache.
  void follow_variables(const ptx_instruction& at) {
    for (std::size_t k = moves_address(at) ? 1 : 0; k < at.operands.size(); ++k) {
      const auto found = variables_in_.find(at.operands[k]);
      if (found == variables_in_.end()) continue;
      for (const std::string& name : std::set(found->second)) {
        const ptx_variable& variable = code_.variables.at(name);
        const bool is_compilers =
            starts_with_any(name, {"$", "__cudart", "__const", "__unnamed", "__internal", "_ZTV"});
        const bool is_harmless = is_compilers || (variable.is_table && at.is("ld") && at.has("nc")) ||
                                 (variable.is_empty && at.base != at.operands[k]);
        if (moves_address(at)) variables_in_[at.operands[0]].insert(name);
        if (!moves_address(at) && !is_harmless) changeable_.insert(name);
      }
    }
  }

  void take(const ptx_instruction& at) {
    if (at.is(":") || at.is("bra") || (at.is("ret") && at.is_predicated)) {
      has_branched_ = true;
      for (std::size_t k = 0; k < cells_.size(); ++k) use_.cells[k].needs_address |= use_.cells[k].is_written;
      return;
    }
    returns_ += at.is("ret") ? 1 : 0;
    if (at.is("ld") && at.has("param")) {
      const bool is_own = at.base.ends_with("_param_0");
      for (std::size_t k = 0; is_own && k < at.base_place; ++k)
        pointers_[at.operands[k]] = {static_cast<int>(at.offset / 8 + k), 0};
      return;
    }
    if (follows_pointer(at)) return;
    const auto target = pointers_.find(at.base);
    const bool is_plain_access = (at.is("ld") || at.is("st")) && !at.has("volatile") && target != pointers_.end();
    for (std::size_t k = 0; k < at.operands.size(); ++k) {
      const auto found = pointers_.find(at.operands[k]);
      if (found != pointers_.end() && !(is_plain_access && k == at.base_place)) escapes(found->second);
    }
    is_plain_access ? access(at, target->second) : note_effects(at);
  }

  /// A cell's address is followed only while its offset is a constant.
  bool follows_pointer(const ptx_instruction& at) {
    if (!moves_address(at)) return false;
    const auto from = pointers_.find(at.operands[1]);
    if (from == pointers_.end()) return false;
    const std::string& last = at.operands.back();
    const bool adds_constant = at.is("add") && (std::isdigit(last[0]) != 0 || last[0] == '-');
    const bool stays_in_functor = from->second.target < first_cell && at.is("add") && !pointers_.contains(last);
    if (!at.is("cvta") && !adds_constant && !stays_in_functor) return false;
    pointers_[at.operands[0]] = {from->second.target, from->second.offset + (adds_constant ? std::stoll(last) : 0)};
    return true;
  }

  void escapes(const pointer& to) {
    if (to.target >= first_cell) escaped_.insert(&use_.cells[to.target - first_cell]);
  }

  void access(const ptx_instruction& at, const pointer& to) {
    if (to.target < first_cell) return;
    fusion::cell_use& cell = use_.cells[to.target - first_cell];
    std::vector<bool>& stored = stored_[to.target - first_cell];
    const std::int64_t first = to.offset + at.offset;
    if (first < 0 || first + at.bytes() > std::ssize(stored)) {
      (at.is("ld") ? use_.reads_memory : use_.has_effects) = true;
      return escapes(to);
    }
    if (at.is("ld")) {
      cell.is_read = true;
      cell.is_read_conditionally |= has_branched_ || at.is_predicated;
      // Another reference, or one of the functor's pointers, may have reached the same item.
      cell.needs_address |= has_stored_ || use_.has_effects;
    } else {
      cell.is_written = has_stored_ = true;
      cell.needs_address |= at.is_predicated || returns_ > 0;
      std::fill_n(stored.begin() + first, at.bytes(), true);
    }
  }

  void note_effects(const ptx_instruction& at) {
    const bool is_private = at.has("local") || at.has("param");
    if (is_any_of(at.opcode[0], {"ld", "ldu", "tex", "tld4", "suld"})) {
      use_.reads_memory |= !is_private && !variables_in_.contains(at.base);
    } else if (at.is("call")) {
      // CUDA's math library keeps the slow paths of some functions out of line.
      use_.has_effects |=
          std::ranges::none_of(at.operands, [](const std::string& word) { return word.starts_with("__internal_"); });
    } else {
      use_.has_effects |= (!at.base.empty() && !is_private) ||
                          is_any_of(at.opcode[0], {"trap", "brkpt", "exit", "bar", "barrier", "membar", "fence", "vote",
                                                   "shfl", "match", "redux", "activemask", "nanosleep"});
    }
    use_.has_effects |= std::ranges::any_of(at.operands, [](const std::string& word) {
      return starts_with_any(
          word, {"%tid", "%ntid", "%ctaid", "%nctaid", "%lane", "%warp", "%smid", "%clock", "%globaltimer"});
    });
  }

  void settle(fusion::cell_use& cell, const layout& element, const std::vector<bool>& stored) const {
    const auto is_stored = [&](const field& leaf) {
      return std::all_of(stored.begin() + leaf.offset, stored.begin() + leaf.offset + fusion::size_of(leaf.of),
                         std::identity());
    };
    if (cell.is_written) cell.needs_address |= !use_.is_pure() || !std::ranges::all_of(element.fields, is_stored);
    if (escaped_.contains(&cell)) cell = {true, true, cell.is_written || use_.has_effects, true};
  }

  const ptx_module& code_;
  const std::vector<const layout*>& cells_;
  fusion::linked_use use_;
  std::vector<std::vector<bool>> stored_;  ///< For each byte of each cell.
  std::set<const fusion::cell_use*> escaped_;
  std::map<std::string, pointer> pointers_;
  std::map<std::string, std::set<std::string>> variables_in_;  ///< By register, or by their own names.
  std::set<std::string> changeable_;
  bool has_branched_ = false;
  bool has_stored_ = false;
  int returns_ = 0;
};

}  // namespace

probe_findings read_probe(std::string_view ptx, const std::vector<const layout*>& cells) {
  return probe_reader(ptx_module(ptx), cells).read();
}

bool needs_other_files(std::string_view ptx) {
  return std::ranges::any_of(words_in(ptx, "\n"), [](const std::string& line) {
    const words found = words_in(line);
    const auto is_drivers = [](const std::string& word) {
      return is_any_of(word, {".shared", "vprintf", "malloc", "free", "__assertfail"});
    };
    return line.starts_with(".extern") && std::ranges::none_of(found, is_drivers);
  });
}

}  // namespace fuselage::detail::jit
