// The state that the library keeps for each device.
#pragma once

#include <fuselage/device.hpp>
#include <memory>
#include <utility>

#include "jit/backend.hpp"
#include "jit/deferred_errors.hpp"
#include "jit/slots.hpp"

namespace fuselage::detail::jit {

struct device_state {
  device_state(std::unique_ptr<backend> made, int number)
      : serial(number), engine(std::move(made)), slots(*engine), errors(*engine, slots) {}

  int serial;  ///< Tells it from the states of other devices, and from its GPU's before a reset.
  const device_state* before_reset = nullptr;
  std::unique_ptr<backend> engine;
  slot_pool slots;
  deferred_errors errors;
};

/// Made on first use, and again after a reset. Never destroyed, as static vectors are freed through it.
device_state& state_of(device where);

/// Makes another GPU the default device: this one, modulo their number. Only the first call counts, and only if the
/// default is a GPU that FUSELAGE_DEVICE does not number.
void prefer_gpu(int ordinal);

}  // namespace fuselage::detail::jit
