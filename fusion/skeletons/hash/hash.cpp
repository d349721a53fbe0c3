// Groups by a hash table. A sample of the keys chooses the table's size, and which keys a block folds in shared memory.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fusion/algorithms/bins.hpp"
#include "fusion/scalar/leaves.hpp"
#include "fusion/skeletons/hash/device/workspace.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"

namespace fuselage::detail::fusion {
namespace hash_rules {

struct table_form {
  std::vector<op> atomics;  ///< For each leaf of a total.
  const layout* total;      ///< With no atomics, a number that stands for nothing.
  binding_id most_slots;
};

class hash_kernel final : public multipass_kernel {
 public:
  hash_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned, table_form form)
      : multipass_kernel(std::move(lowered), on, planned),
        form_(std::move(form)),
        words_(plan_.result->fields.size() - form_.atomics.size()) {
    // One large block for each processor has room for the most keys, and merges them into the table least often.
    const std::uint32_t registers = plan_.result->size / 4;
    block_threads = registers <= 8 ? max_block_threads : max_block_threads / 2;
    resident_blocks = 1;
    items_per_thread_ = registers <= 4 ? 4 : registers <= 16 ? 2 : 1;
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "hash/device/hash.cuh" : "hash/device/hash.hpp");
    print_ends(out, "most_slots");
    print_grouping(out);
    print_buffers(out);
    print_finish(out);
    const std::string sizes =
        on().is_gpu() ? fmt::format(", {}, /*CachedBytes=*/{}", block_threads, on().l2_bytes) : "";
    print_call(out, "hash_groups", sizes, "grouping, most_slots(), finish");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    check_items(given);
    const std::int64_t key_bytes = 8 * static_cast<std::int64_t>(words_);
    const std::int64_t slot_bytes = key_bytes + divide_up(form_.total->size, 8) * 8;
    const std::int64_t slots = parts::most_slots_for(given.items, given[form_.most_slots]);
    launch_plan made;
    take_workspace(made, std::int64_t{sizeof(parts::hash_header)} + parts::sample_slots * (key_bytes + 8));
    made.alternate_bytes = slots * slot_bytes;
    if (!on().is_gpu()) {
      add_launch(made, 1, 0);
      add_launch(made, tasks_for(slots, device), 0);
      add_launch(made, tasks_for(given.items, device), 0, parts::task_slots * slot_bytes);
      add_launch(made, tasks_for(slots, device), 0);
      return made;
    }
    // Shared memory is taken from the L1 cache, which holds the loads in flight.
    const std::int64_t shared_bytes = device.shared_bytes * 70 / 100;
    const auto blocks_for = [&](std::int64_t items) {
      return std::min(divide_up(items, block_threads), device.processors);
    };
    add_launch(made, parts::hash_samples / block_threads, 0);
    add_launch(made, blocks_for(slots), shared_bytes);
    add_launch(made, blocks_for(given.items / 16), shared_bytes, shared_bytes);
    add_launch(made, blocks_for(given.items / 16), parts::few_hot_bytes, parts::few_hot_bytes);
    add_launch(made, blocks_for(slots / 16), 0);
    return made;
  }

 private:
  void print_grouping(listing& out) const {
    const std::string total = out.names.type_of(form_.total);
    std::vector<std::string> words;
    std::vector<std::string> group;
    for (std::size_t leaf = 0; leaf < words_; ++leaf) {
      words.push_back("a" + member_of(*plan_.item, leaf));
      group.push_back(fmt::format("key.words[{}]", leaf));
    }
    std::vector<std::string> totals;
    std::vector<std::string> neutral;
    out.open(fmt::format("const auto merge = []({0}& total, const {0}& added)", total));
    for (std::size_t leaf = 0; leaf < form_.atomics.size(); ++leaf) {
      const std::string member = member_of(*form_.total, leaf);
      const type of = form_.total->fields[leaf].of;
      out.line(fmt::format("{0}(total{1}, added{1});", atomic_name(form_.atomics[leaf]), member));
      group.push_back("total" + member);
      totals.push_back("a" + member_of(*plan_.item, words_ + leaf));
      neutral.push_back(constant_text(of, neutral_bits(form_.atomics[leaf], of)));
    }
    out.close("};");
    const auto total_text = [&](const std::vector<std::string>& leaves) {
      return leaves.empty() ? total + "()" : element_text(out, *form_.total, leaves);
    };
    print_operator(out, "join");
    out.line(fmt::format("const auto total_of = [](const auto& a) {{ return {}; }};", total_text(totals)));
    out.line(fmt::format("const auto group_of = [](const auto& key, const {}& total) {{ return {}; }};", total,
                         element_text(out, *plan_.result, group)));
    out.open(fmt::format("const auto split = [&](const {}& a) -> fl::keyed_item<fl::table_key<{}>, {}>",
                         out.names.type_of(plan_.item), words_, total));
    out.line(fmt::format("return {{fl::masked_key({}), total_of(a), a{}}};", fmt::join(words, ", "),
                         member_of(*plan_.item, plan_.item->fields.size() - 1)));
    out.close("};");
    out.line(fmt::format("const auto grouping = fl::grouping_of<{}, {}>({}, split, group_of, total_of, join, merge);",
                         words_, total, total_text(neutral)));
  }

  table_form form_;
  std::size_t words_;  ///< Of a key.
};

node_id claim(const dataflow& graph, node_id id) { return graph[id].is<primitives::hash_groups>() ? id : none; }

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  const primitive& n = context.graph[claimed];
  const auto& method = n.as<primitives::hash_groups>();
  layout totals = *n.element;
  totals.fields.erase(totals.fields.begin(), totals.fields.end() - std::ssize(method.atomics));
  const table_form form{method.atomics, totals.fields.empty() ? layout_of<std::uint32_t>() : join_layouts({&totals}),
                        context.graph.binding_of(method.most_slots)};
  made.fast_math = false;  // A key is computed more than once, and fast math might round it in two ways.
  const multipass_plan planned = lower_multipass(context, claimed, made);
  made.helper_elements.push_back(form.total);
  return tuner_for<hash_kernel>(planned, form);
}

}  // namespace hash_rules

extern const skeleton hash_skeleton = multipass_skeleton(hash_rules::claim, hash_rules::lower);

}  // namespace fuselage::detail::fusion
