// The nodes of sorts, merges, searches, selections, `shuffle` and `expand`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fuselage/detail/neighbours.hpp>
#include <fuselage/detail/tables.hpp>
#include <fuselage/error.hpp>
#include <random>
#include <utility>

#include "fusion/graph/node.hpp"
#include "fusion/scalar/leaves.hpp"
#include "fusion/scalar/tracer.hpp"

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
  made->add(std::move(items), fusion::use::item);
  if (count < 0) throw error(fmt::format("top_k is asked for {} items. Ask for 0 or more.", count));
  made.stage() = {adopt_order(*made, order), count};
  return made->row != nullptr && count == 0 ? fusion::no_items_like(*made) : made;
}

node_ptr make_nth(node_ptr items, std::int64_t rank, const ordering& order) {
  if (rank < 0) throw out_of_range(fmt::format("nth is asked for position {}. Positions count from 0.", rank));
  if (!has_dynamic_length(*items) && rank >= length_of(*items)) fusion::refuse_rank(rank, length_of(*items));
  fusion::draft<fusion::stages::order_statistic> made("nth", items->element);
  made->add(std::move(items), fusion::use::item);
  made->add(node_as<std::int64_t>(rank), fusion::use::item);
  made.stage() = {adopt_order(*made, order), false};
  made->shape = rank::scalar;
  return made;
}

void fusion::refuse_rank(std::int64_t rank, std::int64_t length) {
  throw out_of_range(
      fmt::format("nth is asked for position {} of {} items. Ask for one below the length.", rank, length));
}

node_ptr make_quantiles(const char* name, const layout* element, node_ptr items, node_ptr fractions) {
  refuse_row("a fraction that comes from the row", *fractions);
  if (has_dynamic_length(*fractions))
    throw error("only the device knows how many fractions quantiles is given. Call size() on a vector of them first.");
  fusion::draft<fusion::stages::order_statistic> made(name, element, {{items->element, {}, {}, false}, true});
  made->shape = fractions->shape;
  made->over = fractions->over;
  made->add(std::move(items), fusion::use::item);
  made->add(std::move(fractions), made->shape == rank::scalar ? fusion::use::item : fusion::use::table);
  return length_of(*made) == 0 ? fusion::no_items_like(*made) : made;
}

// Each is a kernel's argument.
node_ptr make_fractions(std::span<const double> fractions) {
  constexpr std::size_t most = 256;
  if (fractions.size() > most) {
    throw error(fmt::format("quantiles is given a list of {} fractions. Give more than {} as an fl::vector<double>.",
                            fractions.size(), most));
  }
  const trace recording;
  val<double> own = literal(0.0);
  for (std::size_t k = 0; k < fractions.size(); ++k) {
    if (std::isnan(fractions[k]) || fractions[k] < 0 || fractions[k] > 1)
      throw out_of_range(fmt::format("quantiles is given the fraction {}. Give one from 0 to 1.", fractions[k]));
    own = select(own_position() == literal(static_cast<std::int64_t>(k)), fractions[k], own);
  }
  return make_source("fractions", layout_of<double>(), finish_with(recording, own), std::ssize(fractions));
}

// Only a search for many needles in a whole sequence may gain from an index. Any other is a plain map.
node_ptr make_search(const char* name, node_ptr needles, node_ptr sorted, const function_ptr& passes) {
  const layout* number = layout_of<std::int64_t>();
  if (needles->row == nullptr && sorted->row == nullptr && needles->shape == rank::sequence &&
      !passes->has_kept_call()) {
    fusion::draft<fusion::stages::search> made(name, number);
    made->add(std::move(needles), fusion::use::item);
    made->add(std::move(sorted), fusion::use::table);
    made.stage().passes = made->adopt(passes);
    made->infer_domain();
    return made;
  }
  const trace recording;
  const fusion::leaves needle = fusion::consecutive_leaves(trace_operand(needles), *needles->element);
  const table_id table = trace_table(sorted);
  const auto is_passed = [&](const val<std::int64_t>& at) {
    fusion::leaves met(sorted->element->fields.size());
    for (std::uint32_t leaf = 0; leaf < met.size(); ++leaf)
      met[leaf] = trace_load(table, leaf_access::read(at), leaf, false);
    return val<bool>(from_id{fusion::replay(*passes, met, needle)[0]});
  };
  const val<std::int64_t> length(from_id{trace_table_size(table)});
  return make_map(name, number, finish_with(recording, first_failing(literal(0), length, is_passed)));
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
