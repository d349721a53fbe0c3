#include "fusion/emit/blocks.hpp"

#include <algorithm>
#include <map>

namespace fuselage::detail::fusion {
namespace {

std::vector<step> nest(const code& statements) {
  std::vector<step> steps;
  std::vector<value_id> open;
  const auto move_to = [&](value_id region) {
    std::vector<value_id> entering;
    for (; region != no_value && std::find(open.begin(), open.end(), region) == open.end();
         region = statements[region].region) {
      entering.push_back(region);
    }
    for (; !open.empty() && open.back() != region; open.pop_back()) steps.push_back({step::close, open.back()});
    for (; !entering.empty(); entering.pop_back()) steps.push_back({step::open, open.emplace_back(entering.back())});
  };
  for (value_id id = 0; id < statements.size(); ++id) {
    const op what = statements[id].code;
    if (what == op::nothing || is_atom(what) || is_region(what)) continue;
    move_to(statements[id].region);
    steps.push_back({step::run, id});
  }
  move_to(no_value);
  return steps;
}

}  // namespace

std::vector<step> arrange_in_blocks(const code& statements) {
  const std::vector<step> steps = nest(statements);
  std::vector<std::size_t> last_use(statements.size());
  std::vector<std::size_t> end_of(steps.size());
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].action == step::close) {
      end_of[open.back()] = at;
      open.pop_back();
      continue;
    }
    if (steps[at].action == step::open) open.push_back(at);
    for (const value_id input : statements[steps[at].id].inputs()) {
      if (input != no_value) last_use[input] = at;
    }
  }

  std::multimap<std::size_t, value_id> declared_before;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const auto [action, id] = steps[at];
    if (action == step::open) open.push_back(at);
    if (action == step::close) open.pop_back();
    if (action != step::run) continue;
    const auto outlived = std::find_if(open.begin(), open.end(),
                                       [&, id = id](std::size_t block) { return end_of[block] < last_use[id]; });
    if (outlived != open.end()) declared_before.emplace(*outlived, id);
  }

  std::vector<step> arranged;
  auto next = declared_before.begin();
  for (std::size_t at = 0; at < steps.size(); ++at) {
    for (; next != declared_before.end() && next->first == at; ++next)
      arranged.push_back({step::declare, next->second});
    arranged.push_back(steps[at]);
  }
  return arranged;
}

}  // namespace fuselage::detail::fusion
