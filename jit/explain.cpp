// Plans an evaluation without running it.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fuselage/plan.hpp>
#include <ostream>

#include "fusion/emit/linked_calls.hpp"
#include "fusion/emit/report.hpp"
#include "fusion/emit/source.hpp"
#include "fusion/plan/planner.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/split/split.hpp"

namespace fuselage {
namespace detail {

namespace {

fusion::target gpu_target_for(device where) {
  return where.is_gpu() ? jit::cuda::target_named(jit::cuda::target_of(where.ordinal()))
                        : fusion::gpu_target(fusion::usual_architecture);
}

}  // namespace

struct explanation {
  std::vector<std::unique_ptr<const fusion::tuned_kernel>> kernels;
  std::vector<fusion::traffic> bytes_moved;

  const fusion::kernel& operator[](std::size_t number) const { return kernels[number]->code(); }

  /// An empty name is that of the default device.
  std::unique_ptr<const fusion::tuned_kernel> tuned_for(std::size_t number, const std::string& name) const {
    return kernels[number]->retuned(name.empty() ? gpu_target_for(default_device()) : jit::cuda::target_named(name));
  }
};

struct plan_access {
  static fusion::traffic traffic_of(const planned_kernel& each) { return each.whole_->bytes_moved[each.number_]; }

  static plan empty() { return {}; }

  static void append(plan& made, planned_transfer transfer) {
    transfer.kernels_before = made.kernels_.size();
    made.transfers_.push_back(std::move(transfer));
  }

  static void append(plan& made, std::span<const node_ptr> roots, const options& how) {
    fusion::request wanted;
    wanted.assign(roots, how);
    const std::vector<fusion::bindings::input>& inputs = wanted.bound().inputs;
    const device where = how.where.value_or(inputs.empty() ? cpu() : inputs[0].memory->current().where);
    fusion::compilation planned(wanted, gpu_target_for(where));
    made.dot_ += fusion::dot_of(planned);
    const auto whole = std::make_shared<explanation>();
    whole->kernels = std::move(planned.result().kernels);
    for (const auto& each : whole->kernels) {
      made.kernels_.push_back({whole, whole->bytes_moved.size()});
      whole->bytes_moved.push_back(fusion::bytes_moved(each->code(), planned));
    }
  }
};

plan explain(std::span<const evaluation_roots> evaluations) {
  plan made = plan_access::empty();
  for (const auto& [roots, how] : evaluations) {
    if (!jit::is_split(roots, how)) {
      plan_access::append(made, roots, how);
      continue;
    }
    jit::dry_run listed;
    jit::run_split(roots, how, nullptr, &listed);
    for (const auto& [of_step, transfer] : listed.steps)
      of_step.empty() ? plan_access::append(made, transfer) : plan_access::append(made, of_step, listed.how);
  }
  return made;
}

plan explain(const node_ptr* roots, std::size_t count, const options& how) {
  return explain(std::array{evaluation_roots{{roots, count}, how}});
}

}  // namespace detail

namespace fusion = detail::fusion;
namespace cuda = detail::jit::cuda;

const std::string& planned_kernel::name() const { return (*whole_)[number_].name; }
const std::vector<std::string>& planned_kernel::fused() const { return (*whole_)[number_].fused; }
std::vector<std::string> planned_kernel::linked() const {
  std::vector<std::string> names;
  for (const detail::linked_function* each : fusion::linked_functions((*whole_)[number_])) names.push_back(each->title);
  return names;
}
const std::string& planned_kernel::cut_reason() const { return (*whole_)[number_].cut_reason; }
std::int64_t planned_kernel::bytes_moved() const { return whole_->bytes_moved[number_].bytes; }
std::int64_t planned_kernel::argument_bytes() const { return (*whole_)[number_].argument_bytes; }

std::string planned_kernel::cuda_source() const { return fusion::source_of(*whole_->kernels[number_]); }
std::string planned_kernel::cpu_source() const {
  return fusion::source_of(*whole_->kernels[number_]->retuned(fusion::cpu_target));
}

std::string planned_kernel::ptx(const std::string& target) const {
  return cuda::ptx_of(*whole_->tuned_for(number_, target));
}

kernel_resources planned_kernel::resources(const std::string& target) const {
  return cuda::resources_of(*whole_->tuned_for(number_, target));
}

std::int64_t plan::bytes_moved() const {
  std::int64_t total = 0;
  for (const planned_kernel& each : kernels_) total += each.bytes_moved();
  return total;
}

std::ostream& operator<<(std::ostream& out, const plan& planned) {
  const std::size_t count = planned.kernels().size();
  const auto is_partial = [](const planned_kernel& each) { return detail::plan_access::traffic_of(each).is_partial; };
  out << fmt::format("{} {}, {}{} bytes moved\n", count, count == 1 ? "kernel" : "kernels",
                     std::ranges::any_of(planned.kernels(), is_partial) ? "at least " : "", planned.bytes_moved());
  std::size_t number = 0;
  const auto print_transfers = [&] {
    for (const planned_transfer& each : planned.transfers()) {
      if (each.kernels_before != number) continue;
      out << fmt::format("{}: {} bytes{}\n", each.what, each.bytes,
                         each.times > 1 ? fmt::format(" for each of {} chunks", each.times) : "");
    }
  };
  for (const planned_kernel& each : planned.kernels()) {
    print_transfers();
    out << fmt::format("kernel {}: {}\n", ++number, each.name());
    if (!each.cut_reason().empty()) out << "  cut:   " << each.cut_reason() << '\n';
    out << "  fuses: " << fusion::list_stages(each.fused()) << '\n';
    for (const std::string& functor : each.linked()) out << "  links: " << functor << '\n';
    out << fmt::format("  moves: {} bytes{}, with {} bytes of arguments\n", each.bytes_moved(),
                       is_partial(each) ? " and a sequence of unknown length" : "", each.argument_bytes());
  }
  print_transfers();
  return out;
}

}  // namespace fuselage
