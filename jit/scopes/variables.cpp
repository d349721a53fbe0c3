#include "jit/scopes/variables.hpp"

#include <algorithm>
#include <utility>

#include "jit/memory.hpp"

namespace fuselage::detail::jit {
namespace {

view all_items_of(const storage& contents) {
  return {std::make_shared<storage>(contents), 0, contents.length, contents.length, contents.dynamic};
}

}  // namespace

storage_ptr holder_of(storage_ptr variable) {
  while (variable->moved_to) variable = storage_ptr(variable->moved_to);
  return variable;
}

storage with_known_length(storage contents) {
  if (contents.dynamic && contents.dynamic->known >= 0) contents.length = std::exchange(contents.dynamic, {})->known;
  contents.moved_to = nullptr;
  return contents;
}

std::int64_t room_in(const storage& contents) { return std::max(contents.length, contents.capacity); }

storage reserve_like(const storage& recorded) {
  if (recorded.dynamic) return reserve_dynamic(*recorded.element, recorded.length, recorded.length, recorded.where);
  storage made = reserve(*recorded.element, room_in(recorded), recorded.where);
  made.length = recorded.length;
  made.capacity = recorded.capacity;
  return made;
}

bool fits(const storage& items, const storage& into) {
  if (items.length > 0 && items.where != into.where) return false;
  return into.dynamic ? items.length <= into.length : !items.dynamic && items.length == into.length;
}

std::vector<node_ptr> stores_of(const storage& items, storage into) {
  if (items.length == 0 && !into.dynamic) return {};
  const node_ptr source = make_input(into.element, all_items_of(items), rank::sequence);
  if (items.dynamic) return {store_with_count(source, into)};
  std::vector<node_ptr> stores;
  if (items.length > 0)
    stores.push_back(
        make_store(source, {make_input(into.element, room_of(into).part(0, items.length), rank::sequence)}));
  if (into.dynamic)
    stores.push_back(
        make_store(count_of(source), {make_input(layout_of<std::int64_t>(), count_memory(into), rank::scalar)}));
  return stores;
}

storage with_room(const storage& items, const layout& element, std::int64_t room, device where) {
  storage made = reserve_dynamic(element, room, room, where);
  if (items.dynamic) {
    const std::vector<node_ptr> stores = stores_of(items, made);
    run(stores.data(), stores.size(), {}, nullptr);
  } else {
    copy_memory(element, all_items_of(items), room_of(made).part(0, items.length));
    set_from_host(*layout_of<std::int64_t>(), &items.length, count_memory(made));
  }
  return made;
}

bool is_unchanged(const storage& before, const storage& now) {
  return before.data == now.data && before.length == now.length && before.dynamic == now.dynamic;
}

variable_log::entry& variable_log::note(const storage_ptr& variable) {
  const auto [found, is_new] = positions_.try_emplace(variable.get(), entries_.size());
  if (is_new) entries_.push_back({variable, *variable});
  return entries_[found->second];
}

std::vector<variable_log::change> variable_log::changes() const {
  std::vector<change> all;
  for (const entry& each : entries_) {
    const storage_ptr variable = each.variable.lock();
    if (variable && !is_unchanged(each.before, *variable))
      all.push_back({variable, with_known_length(each.before), with_known_length(*variable)});
  }
  return all;
}

void variable_log::restore() {
  // A storage that lives only as the end of a move must last until all have been found.
  std::vector<storage_ptr> alive;
  for (const entry& each : entries_) alive.push_back(each.variable.lock());
  for (std::size_t k = 0; k < alive.size(); ++k) {
    const storage& before = entries_[k].before;
    if (alive[k] && (!is_unchanged(before, *alive[k]) || before.moved_to != alive[k]->moved_to)) *alive[k] = before;
  }
}

}  // namespace fuselage::detail::jit
