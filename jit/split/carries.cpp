#include "jit/split/carries.hpp"

#include <algorithm>

namespace fuselage::detail::jit {

void carries::count(const request& asked, std::int64_t items, bool is_last_chunk) {
  std::int64_t& so_far = counts_[asked.id];
  asked.have->parts = {{so_far, so_far + items}};
  so_far += items;
  if (is_last_chunk) asked.have->length = so_far;
}

node_ptr carries::fetch(const request& asked, const node_ptr& items) {
  namespace split = fusion::split;
  const split::interval wanted = asked.want->parts[0];
  auto& held = held_[asked.id];
  if (length_of(*items) > 0) held.emplace_back(asked.have->parts[0], items);
  while (!held.empty() && held.front().first.last <= wanted.first) held.pop_front();
  std::vector pieces{fusion::no_items_like(*items)};
  for (const auto& [range, some] : held)
    pieces.push_back(split::items_within(some, wanted.within(range).shifted(-range.first)));
  return runner_.join(pieces);
}

void carries::add_summary(const request& asked, const node& items) {
  // Folding many at once keeps a float sum's chain of roundings short, and the work on a large table linear.
  constexpr std::size_t least_items = 256;
  summary_list& list = summaries_[asked.id];
  list.element = items.element;
  list.is_total = asked.what == request::kind::all;
  list.bytes += runner_.to_host(items);
  if (!asked.shorten || list.bytes.size() <= std::max(least_items * items.element->size, 2 * list.shortened_bytes))
    return;
  list.bytes = runner_.to_host(*runner_.run(asked.shorten(summaries(asked))));
  list.shortened_bytes = list.bytes.size();
}

node_ptr carries::summaries(const request& asked) {
  return runner_.from_host(*asked.items->element, summaries_[asked.id].bytes);
}

std::map<fusion::split::request_id, node_ptr> carries::totals() {
  std::map<fusion::split::request_id, node_ptr> all;
  for (const auto& [id, list] : summaries_) {
    if (list.is_total) all[id] = runner_.from_host(*list.element, list.bytes);
  }
  return all;
}

}  // namespace fuselage::detail::jit
