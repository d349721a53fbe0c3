#include "fusion/plan/forwarding.hpp"

namespace fuselage::detail::fusion {

value_id forwarder::add(const statement& access, node_id overlap) {
  memory& known = overlaps_[overlap];
  if (is_atomic(access.code)) {
    known = {};
    return built_.add(access);
  }

  const place at{access.slot, access.a, access.leaf};
  if (access.code == op::load) {
    const auto found = known.values.find(at);
    if (found != known.values.end() && built_.is_within(found->second.region)) return found->second.value;
    known.unseen_stores.clear();
    return (known.values[at] = {built_.add(access), built_.region()}).value;
  }

  const auto earlier = known.unseen_stores.find(at);
  if (earlier != known.unseen_stores.end() && built_[earlier->second].region == built_.region())
    built_.drop(earlier->second);
  // Another position may turn out to be the same item. Only the item's other leaves are sure to stand.
  std::erase_if(known.values, [&](const auto& entry) {
    return std::get<0>(entry.first) != access.slot || std::get<1>(entry.first) != access.a;
  });
  known.values[at] = {access.b, built_.region()};
  return known.unseen_stores[at] = built_.add(access);
}

}  // namespace fuselage::detail::fusion
