// Usage: bench_gpu|bench_cpu [NAME...], where a name is a row's or "calls". docs/performance.md gives the method.
#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "bench.hpp"

namespace {

template <class Wanted>
void print_rows(int size, const Wanted& wanted) {
  workload data(size);
  const peers plain = plain_peers(data.raw());
  const peers tuned = tuned_peers(data.raw());
  const double copy_ms = medians_of({tuned.at("copy")}, time_once)[0];
  fmt::print("{}, {} items, copy {:.0f} GB/s\n", describe_peers(), size, 8e-6 * size / copy_ms);

  for (const row& each : engine_rows(data)) {
    if (!wanted(each.name)) continue;
    verify(each);
    const auto ms = medians_of({plain.at(each.name), tuned.at(each.name), each.run}, time_once);
    fmt::print("{:<16} floor {:7.3f}  plain {:7.3f}  tuned {:7.3f}  fuselage {:7.3f} ms  {:5.2f}x\n", each.name,
               each.floor_bytes_per_item / 8 * copy_ms, ms[0], ms[1], ms[2], ms[1] / ms[2]);
  }
}

}  // namespace

int main(int count, char** words) try {
  setenv("FUSELAGE_DEVICE", PEERS_DEVICE, 1);
  const std::set<std::string> names(words + 1, words + count);
  const auto wanted = [&](const std::string& name) { return names.empty() || names.contains(name); };
  if (std::string_view(PEERS_DEVICE) == "gpu" && fl::gpu_count() == 0) {
    fmt::print("There is no GPU, so its rows are left out.\n");
    return 0;
  }
  if (names.contains("--first-calls")) {
    print_first_calls();
    return 0;
  }
  const bool on_gpu = fl::default_device().is_gpu();
  print_rows(on_gpu ? 1 << 28 : 1 << 26, wanted);
  if (on_gpu && wanted("calls")) print_call_costs(words[0]);
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
