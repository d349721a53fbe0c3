#include "fusion/emit/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <locale>
#include <map>

#include "fusion/scalar/types.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

std::string role_name(const argument& given) {
  if (given.is != argument::role::buffer) return name_of(given.is);
  return !given.written ? "in" : given.read ? "data" : "out";
}

/// Numbers the names that occur more than once.
void tell_apart(std::vector<std::string>& names, const std::vector<std::uint32_t>& order) {
  std::map<std::string, int> uses;
  std::map<std::string, int> next;
  for (const std::uint32_t i : order) ++uses[names[i]];
  for (const std::uint32_t i : order) {
    if (uses[names[i]] > 1) names[i] += std::to_string(next[names[i]]++);
  }
}

}  // namespace

std::string stem_of(std::string_view label) {
  constexpr std::size_t longest = 32;
  const std::locale& ascii = std::locale::classic();
  std::string stem;
  for (const char c : label) {
    if (stem.size() == longest) break;
    if (std::isalpha(c, ascii) || (std::isdigit(c, ascii) && !stem.empty())) {
      stem += std::tolower(c, ascii);
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  return stem.empty() || stem.back() == '_' ? stem : stem + '_';
}

bool is_argument_name(std::string_view name) {
  for (int is = 0; is <= static_cast<int>(argument::role::fault); ++is) {
    if (name == name_of(static_cast<argument::role>(is))) return true;
  }
  constexpr std::array others{"in", "data", "out", "count", "offset", "extent", "height", "depth"};
  return std::ranges::find(others, name) != others.end();
}

kernel_names::kernel_names(const kernel& named) {
  const auto note_type = [&](const layout* element) {
    if (element != nullptr && !is_bare(*element) && std::find(structs.begin(), structs.end(), element) == structs.end())
      structs.push_back(element);
  };
  for (const argument& given : named.arguments) {
    const bool is_size = given.node == none && !given.label.empty();
    const std::string word = is_size ? given.label : role_name(given);
    ensure(is_argument_name(word), "an argument has a name that skeletons are free to declare");
    arguments.push_back(is_size ? word : stem_of(given.label) + word);
  }
  std::vector<argument_id> declared = named.passed;
  declared.insert(declared.end(), named.shared_arrays.begin(), named.shared_arrays.end());
  tell_apart(arguments, declared);
  for (const argument_id id : declared) note_type(named.arguments[id].element);

  for (const layout* element : named.helper_elements) note_type(element);

  std::vector<std::uint32_t> used;
  for (const tile_access& each : named.accesses) {
    if (each.used) used.push_back(static_cast<std::uint32_t>(accesses.size()));
    accesses.push_back(arguments[each.buffer] + (each.written           ? "_results"
                                                 : each.stencil != none ? "_tap"
                                                 : each.beside < 0      ? "_previous"
                                                 : each.beside > 0      ? "_next"
                                                                        : "_items"));
  }
  tell_apart(accesses, used);

  used.clear();
  for (const fold& each : named.folds) {
    if (each.used) {
      used.push_back(static_cast<std::uint32_t>(folds.size()));
      note_type(each.element);
    }
    folds.push_back(fmt::format(fmt::runtime(each.scans ? "running_{}" : "{}_fold"), each.name));
  }
  tell_apart(folds, used);
}

std::string kernel_names::type_of(const layout* element) const {
  if (is_bare(*element)) return spelling_of(element->fields[0].of);
  return fmt::format("element{}", std::find(structs.begin(), structs.end(), element) - structs.begin());
}

std::string member_of(const layout& element, std::size_t leaf) {
  return is_bare(element) ? "" : fmt::format(".m{}", leaf);
}

}  // namespace fuselage::detail::fusion
