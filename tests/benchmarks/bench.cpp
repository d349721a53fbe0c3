#include "bench.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace {

/// Uniform in [-1, 1), from SplitMix64's finaliser.
fl::expr<float> random_floats(int size, std::uint64_t seed) {
  return fl::iota<std::uint64_t>(size) | fl::map([seed](auto i) {
           auto z = (i + 1U + (seed << 40)) * 0x9E3779B97F4A7C15U;
           z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
           z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
           return fl::cast<float>((z ^ (z >> 31)) >> 40) * 0x1p-23F - 1.0F;
         });
}

}  // namespace

workload::workload(int size)
    : x(random_floats(size, 1)), y(random_floats(size, 2)), out(size), host_x(x.to_host()), host_y(y.to_host()) {}

double median_of(const std::function<double()>& measure) {
  measure();
  measure();
  std::array<double, 15> times{};
  std::generate(times.begin(), times.end(), measure);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void verify(const row& checked) {
  checked.run();
  if (!checked.is_right()) throw std::runtime_error(checked.name + " gave a wrong result");
}
