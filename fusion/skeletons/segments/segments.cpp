// Reductions of segments, and sorts of short ones. Tiles have equal work, whatever the segments' lengths.
#include <fmt/format.h>

#include "fusion/algorithms/multipass.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/kernels/common/slots.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"
#include "fusion/skeletons/segments/device/short_segments.hpp"

namespace fuselage::detail::fusion {
namespace segment_rules {

static_assert(short_segment_items == parts::short_segment);

class segment_kernel final : public multipass_kernel {
 public:
  /// `most_segments` is `none` for a sort.
  segment_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned,
                 binding_id most_segments)
      : multipass_kernel(std::move(lowered), on, planned), most_segments_(most_segments) {
    const std::uint32_t bytes = plan_.item->size;
    // With more items, shared memory would take room from the L1 cache, which gathers need.
    items_per_thread_ = !sorts() ? std::min(folded_per_thread(bytes), 13U) : bytes <= 4 ? 16 : bytes <= 16 ? 8 : 4;
    resident_blocks = resident_at_most(bytes <= 16 ? 4 : 2, block_threads, on);
  }

  void print(listing& out) const override {
    out.parts.insert(!on().is_gpu() ? "segments/device/segments.hpp"
                     : sorts()      ? "segments/device/short_sort.cuh"
                                    : "segments/device/segments.cuh");
    print_ends(out, "segments");
    print_lambda(out, "offset_at = [&](i64 i) -> i64", offset(), layout_of<std::int64_t>());
    sorts() ? print_comparator(out) : print_operator(out, "combine");
    print_buffers(out);
    print_epilogue(out);
    if (sorts()) return print_call(out, "sort_short_segments", "", "before, segments(), offset_at");
    print_call(out, "reduce_segments", fmt::format(", /*Inexact=*/{}", is_inexact(work(), *plan_.result)),
               "combine, segments(), offset_at");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    check_items(given);
    const std::int64_t bytes = plan_.item->size;
    const std::int64_t tile = on().is_gpu() ? std::int64_t{items_per_thread_} * block_threads : least_task_items;
    launch_plan made;
    if (sorts()) {
      add_launch(made, divide_up(given.items, tile), tile, (tile + parts::short_segment) * 33 / 32 * bytes);
      return made;
    }
    const std::int64_t steps = given.items + given[most_segments_];
    if (on().is_gpu()) {
      // A block searches and looks back once, so it takes many tiles. The waves of blocks are all full.
      constexpr std::int64_t most_tiles = 128;
      const std::int64_t wave = device.processors * resident_blocks;
      const std::int64_t blocks = std::max<std::int64_t>(divide_up(steps, wave * most_tiles * tile), 1) * wave;
      add_launch(made, std::min(blocks, divide_up(steps, tile)), 0, tile * bytes);
      made.carry_bytes = parts::line_bytes + parts::slots_for(made.launches[0].blocks) * parts::slot_bytes(bytes);
    } else {
      for (int step = 0; step < 2; ++step) add_launch(made, divide_up(steps, tile), tile);
      // Each task leaves two partial totals with their flags, and a segment's number.
      made.alternate_bytes = made.launches[0].blocks * (2 * (bytes + 16) + 16);
    }
    return made;
  }

  std::vector<const section*> item_sections() const override {
    return {&code().body, &producer(), &producer(), &parameter(), &offset(), &offset()};
  }

  bool may_give_more_items() const override { return !sorts(); }

 private:
  bool sorts() const { return most_segments_ == none; }

  binding_id most_segments_;
};

node_id claim(const dataflow& graph, node_id id) {
  return graph[id].is<primitives::segment_reduce, primitives::segment_sort>() ? id : none;
}

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  const primitive& n = context.graph[claimed];
  return tuner_for<segment_kernel>(lower_multipass(context, claimed, made),
                                   n.is<primitives::segment_sort>() ? none : context.graph.binding_of(n.length));
}

}  // namespace segment_rules

extern const skeleton segments_skeleton = multipass_skeleton(segment_rules::claim, segment_rules::lower);

}  // namespace fuselage::detail::fusion
