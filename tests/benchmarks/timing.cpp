#include <algorithm>
#include <chrono>

#include "bench.hpp"

std::vector<double> medians_of(const std::vector<action>& runs, const std::function<double(const action&)>& measure,
                               const action& prepare, int counted) {
  constexpr int warm_ups = 2;
  std::vector<std::vector<double>> times(runs.size());
  for (int round = -warm_ups; round < counted; ++round) {
    for (std::size_t k = 0; k < runs.size(); ++k) {
      if (prepare) prepare();
      runs[k]();  // Each starts from the caches as it leaves them itself.
      if (prepare) prepare();
      fl::wait();
      const double time = measure(runs[k]);
      if (round >= 0) times[k].push_back(time);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[counted / 2]);
  }
  return medians;
}

double wall_microseconds(int calls, const action& run) {
  fl::wait();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) run();
  fl::wait();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
}
