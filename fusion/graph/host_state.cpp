#include <algorithm>
#include <fuselage/detail/host_state.hpp>
#include <fuselage/error.hpp>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {

void refuse_host_state() {
  throw error(
      "a functor depends on host state that changes from call to call, such as a counter or a random engine, but on a "
      "device it is traced once for all the items. Compute from the item's position, draw with fl::random::philox, or "
      "fill a range with stl::generate first and pass that in.");
}

namespace {

/// The functor of a stage that has one.
const function& functor_of(const node& mapping) {
  const function* found = nullptr;
  each_field(mapping.op, fusion::cases{[&](const fusion::functor& f) { found = f.code.get(); }, [](const auto&) {}});
  return *found;
}

}  // namespace

// The other numbers are the bytes of source functors, whose padding may hold anything.
void check_same_trace(const node& first, const node& again) {
  const function& a = functor_of(first);
  const function& b = functor_of(again);
  const auto same = [&](const fusion::statement& in_a, const fusion::statement& in_b) {
    return in_a == in_b && (in_a.code != op::argument || a.numbers[in_a.slot] == b.numbers[in_b.slot]);
  };
  if (!std::equal(a.statements.begin(), a.statements.end(), b.statements.begin(), b.statements.end(), same))
    refuse_host_state();
}

}  // namespace fuselage::detail
