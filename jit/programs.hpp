// The programs of this process, by key.
#pragma once

#include <vector>

#include "fusion/graph/request.hpp"
#include "fusion/plan/program.hpp"
#include "jit/devices.hpp"

namespace fuselage::detail::jit {

struct loaded_program : fusion::program {
  std::vector<void*> code;                ///< For each kernel.
  const loaded_program* older = nullptr;  ///< With the same key, and other guards.
};

/// Finds the program whose guards the request passes, or compiles it. It lasts for ever.
/// The values that the program derives are added to the request's bindings.
const loaded_program& find_program(fusion::request& wanted, const device_state& state);

}  // namespace fuselage::detail::jit
