#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

// The limits are those of the table of compute capabilities in CUDA's programming guide. The rates are rough: peak
// arithmetic over peak bandwidth, and 3 microseconds for a launch. Only sm_90's have been held against timings.
target gpu_target(int architecture) {
  const auto with = [&](std::uint32_t threads, std::uint32_t shared_kib, std::uint32_t l2_mib, std::uint32_t per_byte,
                        std::uint32_t launch_mib) {
    return target{architecture, threads,          shared_kib << 10,   l2_mib << 20,
                  per_byte,     launch_mib << 20, architecture >= 90, architecture >= 90};
  };
  if (architecture == 80) return with(2048, 163, 40, 5, 5);
  if (architecture == 86) return with(1536, 99, 6, 19, 2);
  if (architecture == 87) return with(1536, 163, 4, 13, 1);
  if (architecture == 89 || architecture / 10 == 12) return with(1536, 99, 48, 40, 3);
  if (architecture == 90) return with(2048, 227, 50, 10, 8);
  if (architecture / 10 == 10) return with(2048, 227, 126, 5, 22);
  return with(1024, 64, 4, 12, 1);
}

}  // namespace fuselage::detail::fusion
