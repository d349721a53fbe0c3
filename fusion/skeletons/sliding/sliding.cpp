// Sliding windows of up to half a tile, in one launch.
#include "fusion/algorithms/multipass.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"

namespace fuselage::detail::fusion {
namespace sliding_rules {

class sliding_kernel final : public multipass_kernel {
 public:
  sliding_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned,
                 binding_id width)
      : multipass_kernel(std::move(lowered), on, planned), width_(width) {
    items_per_thread_ = folded_per_thread(plan_.item->size);
    resident_blocks = resident_at_most(plan_.item->size <= 16 ? 4 : 2, block_threads, on);
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "sliding/device/sliding.cuh" : "sliding/device/sliding.hpp");
    print_ends(out, "window_width");
    print_operator(out, "combine");
    print_buffers(out);
    print_epilogue(out);
    print_call(out, "slide", "", "combine, window_width()");
  }

  launch_plan launches(const workload& given, const machine&) const override {
    const std::int64_t tile = on().is_gpu() ? std::int64_t{items_per_thread_} * block_threads : least_task_items;
    const std::int64_t lost = given[width_] - 1;
    // The CPU keeps the windows beside the items, and rounds them up to a chunk.
    const std::int64_t cells = on().is_gpu() ? tile : 2 * tile + items_per_thread_;
    launch_plan made;
    add_launch(made, divide_up(given.items - lost, tile - lost), tile, cells * plan_.item->size);
    return made;
  }

 private:
  binding_id width_;
};

node_id claim(const dataflow& graph, node_id id) { return graph[id].is<primitives::sliding>() ? id : none; }

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  const size width = context.graph[claimed].as<primitives::sliding>().width;
  return tuner_for<sliding_kernel>(lower_multipass(context, claimed, made), context.graph.binding_of(width));
}

}  // namespace sliding_rules

extern const skeleton sliding_skeleton = multipass_skeleton(sliding_rules::claim, sliding_rules::lower);

}  // namespace fuselage::detail::fusion
