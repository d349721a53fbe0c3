// Float sums by `reduce_by_index`. Neither Thrust nor CUB has it, so each is timed beside a kernel that only reads.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench.hpp"

void print_group_sums(int size) {
  const fl::vector<float> x = random_floats(size, 1);
  const std::vector<float> host_x = x.to_host();
  fl::scalar<float> total;
  for (const int groups : {4, 1000, 20'000, 100'000}) {
    const fl::vector<int> indices = (random_bits(size, 2) >> 32) % static_cast<unsigned>(groups);
    fl::vector<float> sums(groups);
    const action run = [&] { sums = x | fl::reduce_by_index(indices, groups, 0.0F, fl::plus); };
    const auto is_right = [&] {
      std::vector<double> expected(groups);
      const std::vector<int> at = indices.to_host();
      for (int i = 0; i < size; ++i) expected[at[i]] += host_x[i];
      const double slack = 1e-5 * size / groups;
      return std::ranges::equal(sums.to_host(), expected, [&](double a, double b) { return std::abs(a - b) < slack; });
    };
    verify({"reduce_by_index", 8, run, is_right});
    const auto ms = medians_of({[&] { total = (x + indices) | fl::sum(); }, run}, time_once);
    fmt::print("{:>7} groups  read {:7.3f}  fuselage {:7.3f} ms  {:5.2f}x\n", groups, ms[0], ms[1], ms[0] / ms[1]);
  }
}
