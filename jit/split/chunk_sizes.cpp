#include "jit/split/chunk_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fuselage/error.hpp>

#include "fusion/graph/shards.hpp"
#include "fusion/split/rewrite.hpp"

namespace fuselage::detail::jit {
namespace {

/// At most how many bytes a stage holds at once, for each item of a chunk.
double bytes_for_each_item(const node& stage) {
  namespace stages = fusion::stages;
  using fusion::is_one_of;
  const auto size_of_items = [](const node& items) { return items.element != nullptr ? items.element->size : 0.0; };
  // An input is being uploaded, used, and perhaps kept for a halo. A result is being written, and downloaded.
  if (is_one_of<stages::input>(stage) || fusion::split::is_window(stage)) return 3 * size_of_items(stage);
  // These keep hash tables, or sort.
  if (is_one_of<stages::group_by, stages::reduce_by_index, stages::top_k, stages::sort>(stage))
    return 8 * (size_of_items(stage) + sizeof(std::int64_t));
  return size_of_items(stage) + (has_dynamic_length(stage) ? sizeof(std::int64_t) : 0);
}

}  // namespace

fusion::split::division divide_into_chunks(const fusion::split::graph& stages, const chunking& wanted) {
  if (wanted.most_bytes <= 0)
    throw error(
        fmt::format("fl::in_chunks is given {} bytes. Give it the device memory that it may use.", wanted.most_bytes));
  // What a stage runs over may be longer than its result. A source takes no memory, and may be a table of any length.
  const auto items_of = [](const node& stage) {
    std::int64_t most = fusion::is_one_of<fusion::stages::tabulate>(stage) ? 0 : length_of(stage);
    for (const fusion::edge& input : stage.inputs)
      most = std::max(most, fusion::split::has_items(input) ? length_of(*input.to) : 0);
    return most;
  };
  // A length that only the device knows has a bound that may be far too large, as after a join.
  std::int64_t longest = 1;
  for (const node* stage : stages.nodes()) {
    if (const view* memory = fusion::memory_of(*stage)) longest = std::max(longest, fusion::exact_length(*memory));
    for (const fusion::edge& input : stage->inputs) {
      if (fusion::split::has_items(input) && !has_dynamic_length(*input.to))
        longest = std::max(longest, length_of(*input.to));
    }
    if (!has_dynamic_length(*stage) && !fusion::is_one_of<fusion::stages::tabulate>(*stage))
      longest = std::max(longest, length_of(*stage));
  }
  double bytes = 0;
  for (const node* stage : stages.nodes())
    bytes += bytes_for_each_item(*stage) *
             static_cast<double>(stage->row != nullptr ? longest : std::min(items_of(*stage), longest));
  for (const node_ptr& root : stages.roots()) {
    if (root->shape == rank::sequence)
      bytes += 2.0 * root->element->size * static_cast<double>(std::min(length_of(*root), longest));
  }
  const double needed =
      std::clamp(std::ceil(2 * bytes / static_cast<double>(wanted.most_bytes)), 1.0, static_cast<double>(longest));
  const std::int64_t items =
      wanted.chunk_items > 0 ? wanted.chunk_items : (longest - 1) / static_cast<std::int64_t>(needed) + 1;
  return {(longest - 1) / items + 1, items};
}

}  // namespace fuselage::detail::jit
