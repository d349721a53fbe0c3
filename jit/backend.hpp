// What the runtime asks of a device. Calls take effect in the order in which they are made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <fuselage/device.hpp>
#include <memory>

#include "fusion/plan/steps.hpp"

namespace fuselage::detail::jit {

class backend {
 public:
  backend() = default;
  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  /// Aligned for packets. Work that was launched before the last owner lets go may still use it.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;

  /// Memory that both kernels and the host can reach. It is never freed.
  virtual void* allocate_shared(std::size_t bytes) = 0;

  virtual void zero(void* to, std::size_t bytes) = 0;

  /// Either side may be host memory, which the device has finished with on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Finds or builds the kernel's code, which then stays loaded.
  virtual void* load(const fusion::kernel& planned) = 0;

  /// `arguments` are packed, with scratch and geometry left for the back end to fill in.
  virtual void launch(const fusion::kernel& planned, void* code, std::byte* arguments,
                      const fusion::workload& work) = 0;

  virtual fusion::routine_steps steps_of(const fusion::routine_plan& planned, const fusion::workload& work) const = 0;

  /// One step of a routine, whose `arguments` are complete.
  virtual void launch_step(void* code, std::byte* arguments, std::size_t bytes,
                           const fusion::routine_steps::step& next) = 0;

  virtual void wait() = 0;

  /// Returns a test of whether all the work launched so far has finished.
  virtual std::function<bool()> mark() = 0;
};

[[noreturn]] void refuse_allocation(device where, std::size_t wanted, std::size_t free);

void check_shared_bytes(device where, std::int64_t wanted, std::int64_t most);

/// Writes the low bytes of `bits` to an argument's place. Does nothing for `none`.
void set_argument(std::byte* arguments, const fusion::kernel& planned, fusion::argument_id id, std::uint64_t bits);

inline std::uint64_t bits_of_address(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace fuselage::detail::jit
