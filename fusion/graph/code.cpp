#include "fusion/graph/code.hpp"

namespace fuselage::detail::fusion {
namespace {

bool is_observable(op code) {
  return writes_table(code) || code == op::result || code == op::store_stream || code == op::accumulate ||
         code == op::require_items;
}

}  // namespace

void drop_dead_code(code& statements) {
  // A loop's exit and a variable's assignment come after it, and live only if it does.
  std::vector<value_id> follower(statements.size(), no_value);
  std::vector<bool> live(statements.size());
  std::vector<value_id> pending;
  const auto keep = [&](value_id id) {
    if (id == no_value || live[id]) return;
    live[id] = true;
    pending.push_back(id);
  };

  for (value_id id = 0; id < statements.size(); ++id) {
    const statement& s = statements[id];
    if (s.code == op::exit_unless) follower[s.region] = id;
    if (s.code == op::assign) follower[s.a] = id;
    if (is_observable(s.code)) keep(id);
  }
  while (!pending.empty()) {
    const value_id id = pending.back();
    pending.pop_back();
    for (const value_id input : statements[id].inputs()) keep(input);
    keep(statements[id].region);
    keep(follower[id]);
  }
  for (value_id id = 0; id < statements.size(); ++id) {
    if (!live[id]) statements[id] = {};
  }
}

}  // namespace fuselage::detail::fusion
