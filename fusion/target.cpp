#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

// The limits are those of the table of compute capabilities in CUDA's programming guide.
target gpu_target(int architecture) {
  const auto with = [&](std::uint32_t threads, std::uint32_t shared_kib, std::uint32_t l2_mib) {
    return target{architecture, threads, shared_kib << 10, l2_mib << 20, architecture >= 90, architecture >= 90};
  };
  if (architecture == 80) return with(2048, 163, 40);
  if (architecture == 86) return with(1536, 99, 6);
  if (architecture == 87) return with(1536, 163, 4);
  if (architecture == 89 || architecture / 10 == 12) return with(1536, 99, 48);
  if (architecture == 90) return with(2048, 227, 50);
  if (architecture / 10 == 10) return with(2048, 227, 126);
  return with(1024, 64, 4);
}

}  // namespace fuselage::detail::fusion
