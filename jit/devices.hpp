// The state that the library keeps for each device.
#pragma once

#include <fuselage/device.hpp>
#include <memory>
#include <utility>

#include "jit/backend.hpp"
#include "jit/ledger.hpp"
#include "jit/slots.hpp"

namespace fuselage::detail::jit {

struct device_state {
  explicit device_state(std::unique_ptr<backend> made)
      : engine(std::move(made)), slots(*engine), outcomes(*engine, slots) {}

  std::unique_ptr<backend> engine;
  slot_pool slots;
  ledger outcomes;
};

/// Made on first use. Never destroyed, as static vectors are freed through it.
device_state& state_of(device where);

}  // namespace fuselage::detail::jit
