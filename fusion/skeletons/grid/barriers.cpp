#include "fusion/skeletons/grid/barriers.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace fuselage::detail::fusion {

// It goes from the last part to the first, so that each part knows which of its values the later ones use.
barrier_phases phases_between_barriers(const section& body) {
  barrier_phases made;
  std::map<value_id, std::uint32_t> array_of;
  for (auto end = static_cast<value_id>(body.statements.size()); end != no_value;) {
    value_id first = end;
    while (first > 0 && body.statements[first - 1].code != op::barrier) --first;

    section part{{body.statements.begin(), body.statements.begin() + end}, body.labels};
    std::vector<value_id> roots;
    for (value_id id = 0; id < end; ++id) {
      const statement s = part.statements[id];
      if (id < first && s.of != type::none && !is_atom(s.code))
        part.statements[id] = {.code = op::load_shared, .of = s.of};
      if (id >= first && is_observable(s.code)) roots.push_back(id);
      if (id >= first && array_of.contains(id)) {
        roots.push_back(part.statements.size());
        part.statements.push_back({.code = op::store_shared, .a = id, .slot = array_of[id]});
      }
    }
    keep_only(part.statements, std::move(roots), false);

    for (value_id id = 0; id < first; ++id) {
      statement& s = part.statements[id];
      if (s.code != op::load_shared) continue;
      const auto [array, is_new] = array_of.try_emplace(id, made.kept.size());
      if (is_new) made.kept.push_back(s.of);
      s.slot = array->second;
    }
    made.sections.push_back(std::move(part));
    end = first - 1;
  }
  std::reverse(made.sections.begin(), made.sections.end());
  return made;
}

}  // namespace fuselage::detail::fusion
