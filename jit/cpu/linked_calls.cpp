#include "jit/cpu/linked_calls.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <fuselage/error.hpp>

#include "fusion/emit/linked_calls.hpp"
#include "fusion/kernels/common/linked.hpp"
#include "fusion/scalar/linked.hpp"
#include "jit/log.hpp"

namespace fuselage::detail {
namespace {

using host_code = linked_function::host_code;

struct running_call {
  const linked_function* function = nullptr;
  std::jmp_buf* way_out = nullptr;  ///< Set until the function has returned once.
};

thread_local running_call running;

std::string lacks_host_code(const linked_function& function) {
  return fmt::format(
      "the functor {} is only __device__, or calls a function that is, so it cannot run on the CPU. Make it __host__ "
      "__device__, or run on a GPU.",
      function.title);
}

/// The kernel must go on even so, since its other tasks may wait for this one.
void call_warily(const linked_function& function, void* functor, void* result, void* const* cells) {
  std::jmp_buf way_out;
  running.way_out = &way_out;
  host_code found = host_code::unknown;
  if (function.host != host_code::absent) {
    if (setjmp(way_out) == 0) {
      function.on_host(functor, result, cells);
      function.host.compare_exchange_strong(found, host_code::present);
      return;
    }
  }
  function.host = host_code::absent;
  if (result != nullptr) std::memset(result, 0, function.result->size);
}

void call_on_host(const void* which, void* functor, void* result, void* const* cells) {
  const auto& function = *static_cast<const linked_function*>(which);
  running.function = &function;
  const bool is_present = function.host.load(std::memory_order_relaxed) == host_code::present;
  is_present ? function.on_host(functor, result, cells) : call_warily(function, functor, result, cells);
  running = {};
}

}  // namespace

bool is_in_linked_call() { return running.function != nullptr; }

void jit::host::connect_linked_functors(const fusion::kernel& lowered, void* library) {
  auto* links = static_cast<parts::host_link*>(dlsym(library, fusion::host_links_name));
  for (std::size_t k = 0; k < lowered.callees.size(); ++k) {
    if (const fusion::linked_signature* linked = fusion::linked_of(lowered.callees[k]))
      links[k] = {call_on_host, linked->function};
  }
}

void jit::host::check_linked_functors(const fusion::kernel& lowered) {
  for (const fusion::callee& each : lowered.callees) {
    const fusion::linked_signature* linked = fusion::linked_of(each);
    if (linked != nullptr && linked->function->host == host_code::absent)
      throw error(lacks_host_code(*linked->function));
  }
}

}  // namespace fuselage::detail

/// What `exit` means in a file that has linked functors. See <fuselage/detail/linked_entry.hpp>.
extern "C" [[noreturn]] void fuselage_exit(int status) {
  using namespace fuselage::detail;
  if (running.way_out != nullptr) std::longjmp(*running.way_out, 1);
  if (running.function != nullptr) jit::say(lacks_host_code(*running.function));
  std::exit(status);
}
