#include "fusion/graph/leaves.hpp"

#include <algorithm>
#include <numeric>

#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {
namespace {

leaves consecutive(value_id first, const layout& element) {
  leaves all(element.fields.size());
  std::iota(all.begin(), all.end(), first);
  return all;
}

}  // namespace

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

leaves parameter_leaves(const layout& element) { return consecutive(trace_parameters(element), element); }

leaves operand_leaves(node_ptr operand) {
  const layout& element = *operand->element;
  return consecutive(trace_operand(std::move(operand)), element);
}

leaves loaded_leaves(node_ptr table, value_id position) {
  leaves loaded(table->element->fields.size());
  const table_id from = trace_table(std::move(table));
  for (std::uint32_t leaf = 0; leaf < loaded.size(); ++leaf) loaded[leaf] = trace_load(from, position, leaf, false);
  return loaded;
}

node_ptr part_of(const char* name, node_ptr items, std::size_t first, const layout* element) {
  return map_of(name, element, [&] { return some_leaves(operand_leaves(items), first, element->fields.size()); });
}

}  // namespace fuselage::detail::fusion
