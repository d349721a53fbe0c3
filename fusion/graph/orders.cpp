// The nodes of sorts, merges, `top_k`, `shuffle` and `expand`.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <random>
#include <utility>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {
namespace {

fusion::stages::order adopt_order(node& user, const ordering& order) {
  return {order.key_element, user.adopt(order.key), user.adopt(order.before), order.descends};
}

}  // namespace

node_ptr make_sort(node_ptr items, const ordering& order) {
  fusion::draft<fusion::stages::sort> made("sort", items->element);
  made->add(std::move(items), fusion::use::item);
  made.stage().by = adopt_order(*made, order);
  made->infer_domain();
  return made;
}

node_ptr make_top(node_ptr items, std::int64_t count, const ordering& order) {
  fusion::draft<fusion::stages::top_k> made("top_k", items->element);
  made->resize(items->over, std::min(items->over.length(), count));
  made->add(std::move(items), fusion::use::table);
  if (count < 0) throw error(fmt::format("top_k is asked for {} items. Ask for 0 or more.", count));
  made.stage() = {adopt_order(*made, order), count};
  return made;
}

node_ptr make_merge(combination how, node_ptr both, node_ptr first, const ordering& order) {
  fusion::draft<fusion::stages::merge> made(name_of(how), both->element);
  const bool only_of_first = how == combination::in_both || how == combination::in_first_only;
  made->over = how == combination::merge ? both->over
                                         : fusion::domain{(only_of_first ? first : both)->over.length(), made.get()};
  made->add(std::move(both), fusion::use::table);
  made->add(std::move(first), fusion::use::table);
  made.stage() = {adopt_order(*made, order), how};
  return made;
}

std::array<std::uint32_t, 12> fusion::shuffle_keys(std::uint64_t seed) {
  std::array<std::uint32_t, 12> keys{};
  std::generate(keys.begin(), keys.end(), std::mt19937_64(seed));
  return keys;
}

node_ptr make_shuffle(node_ptr items, std::uint64_t seed) {
  const auto keys = fusion::shuffle_keys(seed);
  fusion::draft<fusion::stages::shuffle> made("shuffle", items->element, {{keys.begin(), keys.end()}});
  made->over = items->over;
  made->add(std::move(items), fusion::use::table);
  return made;
}

node_ptr make_expansion(node_ptr items, node_ptr counts) {
  fusion::draft<fusion::stages::expand> made("expand", items->element);
  made->add(std::move(items), fusion::use::item);
  made->add(std::move(counts), fusion::use::item);
  made->infer_domain();
  made->over = {fusion::unbounded, made.get()};
  return made;
}

}  // namespace fuselage::detail
