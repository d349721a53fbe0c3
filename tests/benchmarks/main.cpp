// Usage: bench_gpu|bench_cpu [NAME...], where a name is a row's, "calls", "sweep", "widths", "sorts", "groups",
// "cuts", "cliffs", "functors" or "stl". docs/performance.md gives the method.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "bench.hpp"

namespace {

template <class Wanted>
void print_rows(int size, int sorted_size, const Wanted& wanted) {
  workload data(size);
  const peers plain = plain_peers(data.raw());
  const peers tuned = tuned_peers(data.raw());
  const double copy_ms = medians_of({tuned.at("copy")}, time_once)[0];
  fmt::print("{}, {} items, copy {:.0f} GB/s\n", describe_peers(), size, 8e-6 * size / copy_ms);

  std::vector<row> rows = engine_rows(data);
  for (row& more : scan_rows(data)) rows.push_back(std::move(more));
  rows.push_back(stencil7_row(data));
  const row_printer printer{wanted, copy_ms / 8 / size};
  for (const row& each : rows) printer.print(each, size, plain.at(each.name), tuned.at(each.name));
#if PEERS_ON_GPU
  print_planner_rows(data, plain, printer);
#endif
  print_ordering_rows(sorted_size, printer);
}

}  // namespace

int main(int count, char** words) try {
  constexpr bool on_gpu = PEERS_ON_GPU;
  setlinebuf(stdout);
  setenv("FUSELAGE_DEVICE", on_gpu ? "gpu" : "cpu", 1);
  const std::set<std::string> names(words + 1, words + count);
  const auto wanted = [&](const std::string& name) { return names.empty() || names.contains(name); };
  if (on_gpu && fl::gpu_count() == 0) {
    fmt::print("There is no GPU, so its rows are left out.\n");
    return 0;
  }
  if (names.contains("--first-calls")) {
    print_first_calls();
    return 0;
  }

  constexpr int size = on_gpu ? 1 << 28 : 1 << 26;
  constexpr int sorted_size = on_gpu ? 1 << 28 : 1 << 23;
  const std::set<std::string> tables{"calls", "cliffs", "cuts",  "functors", "groups",
                                     "sorts", "stl",    "sweep", "widths"};
  if (names.empty() || !std::includes(tables.begin(), tables.end(), names.begin(), names.end()))
    print_rows(size, sorted_size, wanted);
  if (wanted("groups")) print_group_sums(size);
  if (wanted("cuts")) print_cuts(size);
  if (wanted("stl")) print_ported_rows(size, sorted_size);
#if PEERS_ON_GPU
  if (wanted("calls")) print_call_costs(words[0]);
  if (wanted("cliffs")) print_cliffs();
  if (wanted("functors")) print_functor_costs();
  if (wanted("sweep")) print_sweep();
  if (wanted("widths")) print_width_sweep();
  if (wanted("sorts")) print_sort_sweep();
#endif
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
