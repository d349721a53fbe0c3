#include "fusion/skeletons/multipass/multipass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <fuselage/error.hpp>

#include "fusion/emit/elements.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {

multipass_kernel::multipass_kernel(std::shared_ptr<const kernel> lowered, const target& on, multipass_plan planned)
    : tuned_kernel(std::move(lowered), on), plan_(std::move(planned)) {
  block_threads = parts::pass_threads;
  runs_if_empty = true;
}

// A sort or merge may read an item more than once.
std::vector<const section*> multipass_kernel::item_sections() const {
  return {&code().body, &producer(), &producer(), &parameter()};
}

std::uint32_t multipass_kernel::item_registers() const {
  return std::max<std::uint32_t>((plan_.item->size + 3) / 4, plan_.item->fields.size());
}

std::int64_t multipass_kernel::shared_budget(const machine& device) {
  return std::max<std::int64_t>(device.shared_bytes / 2 - (13 << 10), 48 << 10);
}

std::int64_t multipass_kernel::columns_for(std::int64_t items, std::int64_t counters, std::int64_t most_columns) {
  return static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::min(most_columns, items / counters))));
}

std::int64_t multipass_kernel::tasks_for(std::int64_t items, const machine& device) {
  return std::clamp<std::int64_t>(items / least_task_items, 1, device.processors);
}

void multipass_kernel::check_items(const workload& given) {
  if (is_unbounded(given.items)) throw error("a sort or merge has more than 2^40 items. Work on less at a time.");
}

void multipass_kernel::add_launch(launch_plan& to, std::int64_t blocks, std::int64_t runs,
                                  std::int64_t shared_bytes) const {
  to.launches.push_back({.blocks = checked_blocks(blocks),
                         .threads = on().is_gpu() ? block_threads : 0,
                         .shared_bytes = static_cast<std::size_t>(shared_bytes),
                         .runs = static_cast<std::uint32_t>(runs),
                         .specialisation = std::min<std::uint32_t>(to.launches.size(), specialisations - 1),
                         .is_uneven = true});
}

std::int64_t multipass_kernel::merged_tile_bytes() const {
  return (std::int64_t{items_per_thread_} + 1) * block_threads * plan_.item->size;
}

void multipass_kernel::tune_for_row_sort(std::uint32_t items_per_thread) {
  items_per_thread_ = items_per_thread;
  resident_blocks = resident_at_most(items_per_thread > 17 ? 3 : 4, block_threads, on());
}

void multipass_kernel::add_row_sort(launch_plan& to, std::int64_t items, std::int64_t width) const {
  const auto row_threads =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(divide_up(width, items_per_thread_))));
  add_launch(to, divide_up(items, block_threads / row_threads * width), row_threads, merged_tile_bytes());
}

void multipass_kernel::take_workspace(launch_plan& to, std::int64_t bytes) {
  constexpr std::int64_t alignment = 256;
  to.workspace_bytes = divide_up(bytes, alignment) * alignment;
}

int multipass_kernel::take_alternates(launch_plan& to, std::int64_t items, int needed) const {
  const std::int64_t item_bytes = plan_.item->size;
  const int passes = plan_.in_place ? (needed + 1) & ~1 : needed;
  // Aligning a borrowed output, and rounding, can cost it two items.
  const std::int64_t missing_bytes = std::max<std::int64_t>(item_bytes - plan_.borrowed_bytes, 0);
  const std::int64_t lost = plan_.borrows_one ? 0 : 2 * std::ssize(plan_.borrowed);
  to.alternate_bytes =
      (passes > 1 ? items * item_bytes : 0) + (passes > 2 ? items * missing_bytes + lost * item_bytes : 0);
  return passes;
}

void multipass_kernel::print_lambda(listing& out, const std::string& heading, const section& body,
                                    const layout* result) const {
  ensure(!is_argument_name(heading.substr(0, heading.find(' '))), "a skeleton declares the name of an argument");
  out.open("const auto " + heading);
  print_section(out, body, plan_.result, result);
  out.close("};");
}

void multipass_kernel::print_ends(listing& out, const char* parameter_name) const {
  const std::string item = out.names.type_of(plan_.item);
  print_domains(out);
  print_lambda(out, fmt::format("produce = [&](i64 i) -> {}", item), producer(), plan_.item);
  std::set<std::string> fetches;
  for (const statement& s : producer().statements) {
    if (s.code == op::load && s.region == no_value && producer().statements[s.a].code == op::index)
      fetches.insert(fmt::format(" fetch({});", out.names.arguments[s.slot]));
  }
  out.line(fmt::format("const auto arrays = [&](const auto& fetch) {{{} }};", fmt::join(fetches, "")));
  const bool is_unrolled = weight_of(producer()) * items_per_thread_ <= 2 * max_unrolled_weight;
  out.line(fmt::format("const auto source = fl::reader_of<{}, {}>(produce, arrays);", item, is_unrolled));
  out.open(fmt::format("const auto consume = [&](i64 i, const {}& a)", out.names.type_of(plan_.result)));
  print_section(out, code().body, plan_.result);
  // DRAM must read a sector that is written only in part. The passes may overwrite this padding anyway.
  for (const argument_id id : plan_.borrowed) {
    if (names_padding(out, *code().arguments[id].element)) out.line(out.names.arguments[id] + "[i].padding = 0;");
  }
  out.close("};");
  if (parameter_name != nullptr)
    print_lambda(out, fmt::format("{} = [&]() -> i64", parameter_name), parameter(), layout_of<std::int64_t>());
}

void multipass_kernel::print_operator(listing& out, const char* name) const {
  print_lambda(out, fmt::format("{0} = [&](const {1}& a, const {1}& b) -> {1}", name, out.names.type_of(plan_.result)),
               work(), plan_.result);
}

void multipass_kernel::print_comparator(listing& out) const {
  print_lambda(out, fmt::format("before = [&](const {0}& a, const {0}& b) -> bool", out.names.type_of(plan_.item)),
               work(), layout_of<bool>());
}

void multipass_kernel::print_finish(listing& out) const {
  out.open("const auto finish = [&](i64 kept)");
  print_section(out, code().epilogue);
  out.close("};");
}

void multipass_kernel::print_buffers(listing& out) const {
  using role = argument::role;
  out.line(fmt::format("const fl::launch now{{{}, {}, {}, {}}};", out.name_of(role::scratch),
                       out.name_of(role::alternate), out.name_of(role::pass), out.name_of(role::runs)));
  std::string outputs;
  for (const argument_id id : plan_.borrowed) outputs += ", " + out.names.arguments[id];
  if (!outputs.empty() && !plan_.borrows_one)
    outputs = fmt::format(", fl::borrow<{}>(now, {}{})", out.names.type_of(plan_.item), out.size(), outputs);
  out.line(fmt::format("const auto buffers = fl::pass_buffers_of<{}>(now, {}, source, consume{});", plan_.in_place,
                       out.size(), outputs));
}

void multipass_kernel::print_epilogue(listing& out) const {
  if (code().epilogue.empty()) return;
  out.open(fmt::format("if (fl::is_first({}))", launch_text()));
  print_section(out, code().epilogue);
  out.close();
}

void multipass_kernel::print_call(listing& out, const char* function, const std::string& flags,
                                  const std::string& arguments) const {
  out.line(fmt::format("fl::{}<{}{}>({}, buffers, {});", function, items_per_thread_, flags, launch_text(), arguments));
}

}  // namespace fuselage::detail::fusion
