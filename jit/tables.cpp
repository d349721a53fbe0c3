// Builds a lookup table into memory.
#include <algorithm>
#include <array>
#include <fuselage/detail/tables.hpp>
#include <fuselage/stream.hpp>
#include <optional>
#include <utility>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {

table_nodes build_table(const table_nodes& table, const options& how) {
  std::optional<stream_scope> scope;
  if (how.stream) scope.emplace(*how.stream);
  const std::array roots = roots_of(table);
  std::array<storage, 3> built;
  run(roots.data(), roots.size(), how, built.data());

  const auto memory_of = [&](std::size_t k) { return variable(std::move(built[k])).whole(); };
  std::int64_t most_repeats = 0;
  copy_to_host(*roots[2]->element, memory_of(2), &most_repeats);
  return {table.key, table.key_in_row, make_input(roots[0]->element, memory_of(0), rank::sequence),
          make_input(roots[1]->element, memory_of(1), rank::sequence), std::max<std::int64_t>(most_repeats, 1)};
}

}  // namespace fuselage::detail
