#include "fusion/emit/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether an element lies only in global memory, and there on whole packets. Its members then load together.
bool is_loaded_whole(const kernel& code, const layout& element) {
  const auto is_own = [&](argument_id id) { return code.arguments[id].element == &element; };
  return element.alignment >= packet_bytes && std::ranges::count(code.helper_elements, &element) == 0 &&
         std::ranges::count(code.folds, &element, &fold::element) == 0 &&
         std::ranges::none_of(code.shared_arrays, is_own) &&
         std::ranges::none_of(code.accesses, is_own, &tile_access::buffer);
}

/// Has the element's layout. Members are numbered as leaves, which in a tuple is not the order of their addresses.
void print_struct(listing& out, const layout& element) {
  const std::string name = out.names.type_of(&element);
  std::vector<std::size_t> by_address(element.fields.size());
  std::iota(by_address.begin(), by_address.end(), 0);
  std::sort(by_address.begin(), by_address.end(),
            [&](auto a, auto b) { return element.fields[a].offset < element.fields[b].offset; });

  out.open(is_loaded_whole(out.printed, element) ? fmt::format("struct alignas({}) {}", packet_bytes, name)
                                                 : "struct " + name);
  std::uint32_t end = 0;
  std::uint32_t alignment = 1;
  const auto pad_to = [&](std::uint32_t offset, std::uint32_t natural) {
    if (offset >= end + natural) out.line(fmt::format("u8 padding{}[{}];", end, offset - end));
  };
  for (const std::size_t leaf : by_address) {
    const auto [of, offset] = element.fields[leaf];
    pad_to(offset, size_of(of));
    out.line(fmt::format("{} m{};", spelling_of(of), leaf));
    end = offset + size_of(of);
    alignment = std::max(alignment, size_of(of));
  }
  names_padding(out, element) ? out.line("u32 padding;") : pad_to(element.size, alignment);

  if (std::ranges::count(out.printed.helper_elements, &element) > 0 ||
      std::any_of(out.printed.folds.begin(), out.printed.folds.end(),
                  [&](const fold& f) { return f.used && f.element == &element; })) {
    std::vector<std::string> parameters;
    std::vector<std::string> members;
    for (std::size_t leaf = 0; leaf < by_address.size(); ++leaf) {
      parameters.push_back(fmt::format("{} x{}", spelling_of(element.fields[leaf].of), leaf));
      members.push_back(fmt::format(".m{0} = x{0}", by_address[leaf]));
    }
    out.line(fmt::format("static FL_INLINE {} of({}) {{ return {{{}}}; }}", name, fmt::join(parameters, ", "),
                         fmt::join(members, ", ")));
  }
  out.close("};");
  out.line("");
}

/// The CPU keeps an array for each member of an accumulator, so that vector instructions apply.
void print_lanes(listing& out, const layout& element) {
  const std::string name = out.names.type_of(&element);
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  out.line("template <>");
  out.open(fmt::format("struct fl::lanes<{}>", name));
  for (std::size_t leaf = 0; leaf < element.fields.size(); ++leaf) {
    const type of = element.fields[leaf].of;
    out.line(fmt::format("{} m{}[tile_items];", of == type::boolean ? "u8" : spelling_of(of), leaf));
    reads.push_back(fmt::format("m{}[lane]", leaf));
    writes.push_back(fmt::format("m{0}[lane] = value.m{0};", leaf));
  }
  out.line(fmt::format("FL_INLINE {0} get(int lane) const {{ return {0}::of({1}); }}", name, fmt::join(reads, ", ")));
  out.line(fmt::format("FL_INLINE void set(int lane, const {}& value) {{ {} }}", name, fmt::join(writes, " ")));
  out.close("};");
  out.line("");
}

}  // namespace

bool names_padding(const listing& out, const layout& element) {
  std::uint32_t end = 0;
  for (const auto [of, offset] : element.fields) end = std::max(end, offset + size_of(of));
  return out.is_cuda && element.size % 8 == 0 && element.size - end == 4 &&
         std::ranges::count(out.printed.helper_elements, &element) > 0;
}

void print_elements(listing& out) {
  const std::vector<fold>& folds = out.printed.folds;
  for (const layout* element : out.names.structs) {
    print_struct(out, *element);
    const auto in_lanes = [&](const fold& f) { return f.used && f.element == element && out.tuned.is_in_lanes(f); };
    if (std::any_of(folds.begin(), folds.end(), in_lanes)) print_lanes(out, *element);
  }
}

}  // namespace fuselage::detail::fusion
