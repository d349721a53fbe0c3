// Usage: bench_gpu|bench_cpu [NAME...], where a name is a row's, "arrays", "tables", "programs", "shapes", "calls",
// "sweep", "widths", "sorts", "groups", "keys", "cuts", "cliffs", "chunks", "functors", "stl" or "unchanged".
// docs/performance.md gives the method.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "bench.hpp"
#include "ordering_peers.hpp"
#include "table_peers.hpp"

namespace {

/// Prints the heading, and returns the milliseconds that a copy takes for each byte read or written.
double measure_copy(int size) {
  const fl::vector<float> x = random_floats(size, 1);
  fl::vector<float> out(size);
  // Some peers run as they are made, so all need real arrays.
  const fl::vector<int> keys(size);
  fl::vector<float> spare(size);
  fl::vector<int> heads(size);
  std::vector<answer> answers;
  const peers tuned =
      tuned_peers({size, x.data(), x.data(), keys.data(), out.data(), spare.data(), heads.data(), &answers});
  const double copy_ms = medians_of({tuned.at("copy")}, time_once)[0];
  fmt::print("{}, {} items, copy {:.0f} GB/s\n", describe_peers(), size, 8e-6 * size / copy_ms);
  return copy_ms / 8 / size;
}

void print_rows(int size, int sorted_size, const row_printer& printer) {
  workload data(size);
  const peers plain = plain_peers(data.raw());
  const peers tuned = tuned_peers(data.raw());
  std::vector<row> rows = engine_rows(data);
  for (row& more : scan_rows(data)) rows.push_back(std::move(more));
  rows.push_back(stencil7_row(data));
  for (const row& each : rows) printer.print(each, size, plain.at(each.name), tuned.at(each.name));
#if PEERS_ON_GPU
  print_planner_rows(data, plain, printer);
#endif
  print_ordering_rows(sorted_size, printer);
}

/// The name "arrays" stands for all of these rows. The CPU runs only those that have a peer.
void print_arrays(const row_printer& printer) {
#if PEERS_ON_GPU
  constexpr int side = 1 << 14;
  const matrix_peers loops;
#else
  constexpr int side = 1 << 13;
  const matrix_peers loops = openmp_matrix_peers();
#endif
  const auto wanted = [&](const std::string& name) {
    return (loops.empty() || loops.contains(name)) && (printer.is_wanted("arrays") || printer.is_wanted(name));
  };
  print_array_rows(side, loops, {wanted, printer.copy_ms_per_byte});
}

/// Likewise the name "tables".
void print_tables(const row_printer& printer) {
#if PEERS_ON_GPU
  constexpr int size = 1 << 28;
  const table_peers peers = gpu_table_peers();
#else
  constexpr int size = 1 << 24;
  const table_peers peers;
#endif
  const auto wanted = [&](const std::string& name) { return printer.is_wanted("tables") || printer.is_wanted(name); };
  print_table_rows(size, peers, {wanted, printer.copy_ms_per_byte});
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
#if PEERS_ON_GPU
  if (names.contains("--first-calls")) {
    print_first_calls();
    return 0;
  }
#endif

  constexpr int size = on_gpu ? 1 << 28 : 1 << 26;
  constexpr int sorted_size = on_gpu ? 1 << 28 : 1 << 23;
  const std::set<std::string> tables{"calls",  "chunks", "cliffs", "cuts",  "functors",  "groups", "keys",
                                     "shapes", "sorts",  "stl",    "sweep", "unchanged", "widths"};
  const auto wants_any = [&](const auto& is_of_kind) {
    return names.empty() || std::ranges::any_of(names, is_of_kind);
  };
  const bool needs_floor =
      wants_any([&](auto& name) { return !tables.contains(name) || (on_gpu && name == "shapes"); });
  const row_printer printer{wanted, needs_floor ? measure_copy(size) : 0};
  if (wants_any([&](auto& name) {
        return !tables.contains(name) && name != "arrays" && !is_array_row(name) && !is_table_row(name) &&
               !is_program_row(name);
      }))
    print_rows(size, sorted_size, printer);
  print_arrays(printer);
  if (wants_any(is_table_row)) print_tables(printer);
  if (wanted("keys")) print_group_sweep(sorted_size);
  if (wanted("groups")) print_group_sums(size);
  if (wanted("cuts")) print_cuts(size);
  if (wanted("chunks")) print_chunks(std::int64_t{16} * size, std::int64_t{4} * size);
  if (wanted("stl")) print_ported_rows(size, sorted_size, {"ported", ported_calls, ported_calls});
#if PEERS_ON_GPU
  if (wanted("unchanged"))
    print_ported_rows(size, sorted_size, {"unchanged", unchanged_calls, unchanged_ordering_calls});
  if (wants_any(is_program_row)) {
    print_program_rows(
        size, {[&](const std::string& name) { return wanted("programs") || wanted(name); }, printer.copy_ms_per_byte});
  }
  if (wanted("calls")) print_call_costs(words[0]);
  if (wanted("cliffs")) print_cliffs();
  if (wanted("functors")) print_functor_costs();
  if (wanted("sweep")) print_sweep();
  if (wanted("widths")) print_width_sweep();
  if (wanted("sorts")) print_sort_sweep();
  if (wanted("shapes")) print_shape_sweep(256 << 20, printer.copy_ms_per_byte);
#endif
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
