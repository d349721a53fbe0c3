#include "bench.hpp"

#include <fmt/core.h>

#include <stdexcept>

fl::expr<float> random_floats(int size, std::uint64_t seed) {
  return fl::cast<float>(random_bits(size, seed) >> 40) * 0x1p-23F - 1.0F;
}

fl::expr<std::uint64_t> random_bits(int size, std::uint64_t seed) {
  return fl::iota<std::uint64_t>(size) | fl::map([seed](auto i) { return random_bits_at(i, seed); });
}

workload::workload(int size)
    : x(random_floats(size, 1)),
      y(random_floats(size, 2)),
      keys(((random_bits(size, 9) >> 32) % 16U == 0U) | fl::scan(fl::plus)),
      out(size),
      spare(size),
      heads(size),
      host_x(x.to_host()),
      host_y(y.to_host()) {}

void row_printer::print(const row& ours, int size, const action& plain, const action& tuned,
                        const action& prepare) const {
  if (!is_wanted(ours.name)) return;
  verify(ours);
  const auto ms = medians_of({plain ? plain : [] {}, tuned ? tuned : [] {}, ours.run}, time_once, prepare);
  const double floor = ours.floor_bytes_per_item * size * copy_ms_per_byte;
  const double compared = tuned ? ms[1] : plain ? ms[0] : floor;
  fmt::print("{:<16} floor {:7.3f}  {:<13}  {:<13}  fuselage {:7.3f} ms  {:5.2f}x\n", ours.name, floor,
             plain ? fmt::format("plain {:7.3f}", ms[0]) : "", tuned ? fmt::format("tuned {:7.3f}", ms[1]) : "", ms[2],
             compared / ms[2]);
}

void verify(const row& checked) {
  checked.run();
  if (!checked.is_right()) throw std::runtime_error(checked.name + " gave a wrong result");
}
