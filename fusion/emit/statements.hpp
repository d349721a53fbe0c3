// Prints a section, one operation a line.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fusion/emit/names.hpp"
#include "fusion/emit/source.hpp"
#include "fusion/emit/user_types.hpp"

namespace fuselage::detail::fusion {

/// A kernel's source while it is being written.
struct listing {
  const tuned_kernel& tuned;
  const kernel& printed = tuned.code();
  bool is_cuda = tuned.on().is_gpu();
  kernel_names names{printed};
  user_types types{printed};
  std::set<std::string_view> parts = {"common/types.hpp"};
  std::string text = {};
  std::size_t depth = 0;
  std::uint32_t values = 0;
  std::set<std::uint32_t> visited = {};  ///< The stencils in which the tile being printed has found its place.

  /// Of an argument with a role that occurs once.
  const std::string& name_of(argument::role is) const { return names.arguments[printed.argument_for(is)]; }
  /// The number of items that the kernel runs over.
  std::string size() const {
    return printed.count != none ? "*" + names.arguments[printed.count] : names.arguments[printed.size];
  }

  void line(std::string_view content);
  void open(std::string_view heading);
  void close(std::string_view ending = "}");
};

/// `operands` is the element type of its parameters, and `result` that of what it returns.
/// With no `result`, it returns a list in braces.
void print_section(listing& out, const section& part, const layout* operands = nullptr, const layout* result = nullptr);

/// Declares the index maps of views, and the arrays over which stencils run.
void print_domains(listing& out);

/// An element that is made of these leaves.
std::string element_text(const listing& out, const layout& element, const std::vector<std::string>& leaves);

std::string atomic_name(op atomic);
std::string offset_text(const tap_offset& by);

/// Exact, and the same in every locale.
std::string constant_text(type of, std::uint64_t bits);

}  // namespace fuselage::detail::fusion
