#include "jit/launch.hpp"

#include <bit>
#include <cstring>

#include "fusion/scalar/types.hpp"
#include "jit/counters.hpp"

namespace fuselage::detail::jit {
namespace {

/// The multiplier of Granlund and Montgomery's "Division by invariant integers using multiplication", figure 4.1,
/// for the divisor's magnitude. kernels/common/divider.hpp is the other half.
std::uint64_t multiplier_for(type of, std::uint64_t bits) {
  __extension__ using wide = unsigned __int128;
  std::uint64_t divisor = fusion::widened(of, bits);
  if (fusion::is_signed(of) && static_cast<std::int64_t>(divisor) < 0) divisor = 0 - divisor;
  if (divisor == 0) return 0;
  const wide excess = (wide{1} << std::bit_width(divisor - 1)) - divisor;
  return static_cast<std::uint64_t>((excess << 8 * fusion::size_of(of)) / divisor + 1);
}

}  // namespace

void set_argument(std::byte* arguments, const fusion::argument& which, std::uint64_t bits) {
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(arguments + which.offset, &bits, which.bytes());
}

void set_bound_argument(std::byte* arguments, const fusion::argument& which, const fusion::bindings& bound) {
  const std::uint64_t& first = bound.values[which.binding];
  if (which.is == fusion::argument::role::multiplier)
    return set_argument(arguments, which, multiplier_for(which.of, first));
  std::memcpy(arguments + which.offset, &first, which.bytes());
}

std::int64_t launch_kernel(launcher& engine, const fusion::tuned_kernel& planned, void* code, std::byte* arguments,
                           const fusion::workload& work) {
  const fusion::launch_plan plan = planned.launches(work, engine.machine());
  const auto borrow = [&](scratch_kind kind, std::size_t bytes) {
    return bytes > 0 ? engine.scratch(kind, bytes) : nullptr;
  };
  const std::shared_ptr<void> carries = borrow(scratch_kind::carries, plan.carry_bytes);
  const std::shared_ptr<void> partials = borrow(scratch_kind::partials, plan.partial_bytes);

  std::shared_ptr<void> own;
  if (const std::size_t bytes = plan.workspace_bytes + plan.alternate_bytes; bytes > 0) {
    own = engine.allocate(bytes);
    tally(&counts::allocated_bytes, static_cast<std::int64_t>(bytes));
  }
  if (plan.workspace_bytes > 0) engine.zero(own.get(), plan.workspace_bytes);
  const std::uint64_t scratch = own        ? bits_of_address(own.get())
                                : partials ? bits_of_address(partials.get())
                                           : bits_of_address(carries.get()) + plan.partials_in_carries;

  const fusion::kernel& lowered = planned.code();
  for (std::size_t pass = 0; pass < plan.launches.size(); ++pass) {
    const fusion::launch_shape& shape = plan.launches[pass];
    for (const fusion::argument_id id : lowered.passed) {
      using role = fusion::argument::role;
      const fusion::argument& which = lowered.arguments[id];
      if (which.is == role::runs) set_argument(arguments, which, shape.runs);
      if (which.is == role::threads_per_row) set_argument(arguments, which, shape.threads_per_row);
      if (which.is == role::carries) set_argument(arguments, which, bits_of_address(carries.get()));
      if (which.is == role::scratch) set_argument(arguments, which, scratch);
      if (which.is == role::alternate)
        set_argument(arguments, which, bits_of_address(own.get()) + plan.workspace_bytes);
      if (which.is == role::pass) set_argument(arguments, which, pass);
    }
    engine.launch(lowered, code, arguments, shape);
  }
  return std::ssize(plan.launches) + (plan.workspace_bytes > 0 ? 1 : 0);
}

}  // namespace fuselage::detail::jit
