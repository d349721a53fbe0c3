#include "fusion/plan/barriers.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace fuselage::detail::fusion {

// The last part comes first, so that each knows what those after it need.
phasing phases_between_barriers(const section& body) {
  phasing made;
  std::map<value_id, std::uint32_t> array_of;
  for (auto end = static_cast<value_id>(body.statements.size()); end != no_value;) {
    value_id first = end;
    while (first > 0 && body.statements[first - 1].code != op::barrier) --first;

    section part{{body.statements.begin(), body.statements.begin() + end}, body.labels};
    std::vector<value_id> roots;
    for (value_id id = 0; id < end; ++id) {
      const statement s = part.statements[id];
      if (id < first && s.of != type::none && !is_atom(s.code)) part.statements[id] = {.code = op::unpark, .of = s.of};
      if (id >= first && is_observable(s.code)) roots.push_back(id);
      if (id >= first && array_of.contains(id)) {
        roots.push_back(part.statements.size());
        part.statements.push_back({.code = op::park, .a = id, .slot = array_of[id]});
      }
    }
    keep_only(part.statements, std::move(roots), false);

    for (value_id id = 0; id < first; ++id) {
      statement& s = part.statements[id];
      if (s.code != op::unpark) continue;
      const auto [array, is_new] = array_of.try_emplace(id, made.arrays.size());
      if (is_new) made.arrays.push_back({s.of, false, array->second});
      s.slot = array->second;
    }
    made.phases.push_back({std::move(part), false});
    end = first - 1;
  }
  std::reverse(made.phases.begin(), made.phases.end());
  return made;
}

}  // namespace fuselage::detail::fusion
