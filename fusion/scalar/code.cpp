#include "fusion/scalar/code.hpp"

#include <map>

namespace fuselage::detail::fusion {

bool is_observable(op code) {
  return writes_table(code) || code == op::result || code == op::store_tile || code == op::store_shared ||
         code == op::accumulate || code == op::require || code == op::kept_call;
}

bool is_in_loop(const code& statements, value_id id) {
  while (id != no_value && statements[id].code != op::loop) id = statements[id].region;
  return id != no_value;
}

bool is_in_long_loop(const code& statements, value_id id) {
  while (id != no_value && (statements[id].code != op::loop || statements[id].bits == takes_few_steps))
    id = statements[id].region;
  return id != no_value;
}

void keep_only(code& statements, std::vector<value_id> roots, bool with_totals) {
  // A loop's exit and a variable's assignment come after it, and live only if it does.
  std::vector<value_id> follower(statements.size(), no_value);
  std::map<std::uint32_t, std::vector<value_id>> feeds;
  for (value_id id = 0; id < statements.size(); ++id) {
    const statement& s = statements[id];
    if (s.code == op::exit_unless) follower[s.region] = id;
    if (s.code == op::assign) follower[s.a] = id;
    if (s.code == op::feed || s.code == op::restart) feeds[s.slot].push_back(id);
  }

  std::vector<bool> live(statements.size());
  while (!roots.empty()) {
    const value_id id = roots.back();
    roots.pop_back();
    if (id == no_value || live[id]) continue;
    live[id] = true;
    const statement& s = statements[id];
    roots.insert(roots.end(), {s.a, s.b, s.c, s.region, follower[id]});
    if (s.code == op::prefix || s.code == op::has_prefix || (with_totals && reads_fold(s.code))) {
      roots.insert(roots.end(), feeds[s.slot].begin(), feeds[s.slot].end());
      feeds[s.slot].clear();
    }
  }
  for (value_id id = 0; id < statements.size(); ++id) {
    if (!live[id]) statements[id] = {};
  }
}

}  // namespace fuselage::detail::fusion
