// Prints a section, one operation a line.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "fusion/emit/names.hpp"
#include "fusion/emit/source.hpp"

namespace fuselage::detail::fusion {

/// A kernel's source while it is being written.
struct listing {
  const kernel& printed;
  language dialect;
  kernel_names names{printed};
  std::set<std::string_view> parts = {"common/types.hpp"};
  std::string text = {};
  std::size_t depth = 0;
  std::uint32_t values = 0;
  std::set<std::uint32_t> visited = {};  ///< The lattices in which the tile being printed has found its place.

  /// Whether each of a tile's items belongs to a lane with scans of its own.
  bool in_lanes() const { return dialect == language::cpp && printed.has_lanes(); }

  void line(std::string_view content);
  void open(std::string_view heading);
  void close(std::string_view ending = "}");
};

/// `operands` is the element type of an operator's two sides and of its result.
void print_section(listing& out, const section& part, const layout* operands = nullptr);

std::string offset_text(const tap_offset& by);

/// Exact, and the same in every locale.
std::string constant_text(type of, std::uint64_t bits);

}  // namespace fuselage::detail::fusion
