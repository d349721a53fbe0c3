// How a CPU kernel calls a linked functor: through a pointer to the host's build of it.
#pragma once

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::jit::host {

/// Tells a kernel's shared object, which `dlopen` gave, where its functors are.
void connect_linked_functors(const fusion::kernel& lowered, void* library);

/// Throws if one of them is known to be only `__device__`. That may show only once it has been called.
void check_linked_functors(const fusion::kernel& lowered);

}  // namespace fuselage::detail::jit::host
