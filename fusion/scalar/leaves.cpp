#include "fusion/scalar/leaves.hpp"

#include <algorithm>
#include <numeric>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {

const layout* join_layouts(std::initializer_list<const layout*> parts) {
  layout made{0, 1, {}};
  for (const layout* part : parts) {
    if (part != nullptr) made.fields.insert(made.fields.end(), part->fields.begin(), part->fields.end());
  }
  for (const std::uint32_t size : {8, 4, 2, 1}) {
    for (field& leaf : made.fields) {
      if (size_of(leaf.of) != size) continue;
      leaf.offset = made.size;
      made.size += size;
      made.alignment = std::max(made.alignment, size);
    }
  }
  made.size = (made.size + made.alignment - 1) / made.alignment * made.alignment;
  return intern(made);
}

leaves join_leaves(leaves front, const leaves& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

leaves some_leaves(const leaves& all, std::size_t first, std::size_t count) {
  return {all.data() + first, all.data() + first + count};
}

leaves consecutive_leaves(value_id first, const layout& element) {
  leaves all(element.fields.size());
  std::iota(all.begin(), all.end(), first);
  return all;
}

leaves parameter_leaves(const layout& element) { return consecutive_leaves(trace_parameters(element), element); }

leaves converted_leaves(leaves values, const layout& element) {
  for (std::size_t leaf = 0; leaf < values.size(); ++leaf)
    values[leaf] = trace_cast(element.fields[leaf].of, values[leaf]);
  return values;
}

}  // namespace fuselage::detail::fusion
