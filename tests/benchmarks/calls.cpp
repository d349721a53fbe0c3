// What a call costs when there is little work: warm, from disk, and cold.
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "bench.hpp"
#include "jit/cpu/process.hpp"
#include "jit/files.hpp"

namespace {

constexpr int small = 4096;

void compare(const char* name, const action& theirs, const action& ours) {
  const auto times = medians_of({theirs, ours}, [](const action& run) { return wall_microseconds(500, run); });
  fmt::print("{:<16} thrust {:7.2f}  fuselage {:7.2f} us  {:5.2f}x\n", name, times[0], times[1], times[0] / times[1]);
}

}  // namespace

void print_first_calls() {
  fl::vector<float> x(small);
  const auto time = [](const char* name, const action& run) {
    fmt::print("  {:<14} {:8.2f} ms\n", name, wall_microseconds(1, run) / 1000);
  };
  time("first map", [&] { x = x * 2.0F + 1.0F; });
  time("next map", [&] { x = x * x - 3.0F; });
  time("linked map", [&] { map_with_linked_functor(x.data(), small); });
  const auto wealth = x | fl::scan(fl::plus);
  time("two scans", [&] { fl::eval(((wealth | fl::scan(fl::maximum)) - wealth) | fl::max()); });
  time("scan", [&] { fl::eval(x | fl::scan(fl::plus)); });
  const fl::vector<float> large(1 << 24);
  time("sort", [&] { fl::eval(large | fl::sort()); });
  time("top_k", [&] { fl::eval(large | fl::top_k(100)); });
  const fl::vector<std::array<float, 256>> wide(small);
  const auto add = [](auto a, const auto& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  time("1 KiB scan", [&] { fl::eval(wide | fl::scan(add)); });
  time("1 KiB reduce", [&] { fl::eval(wide | fl::reduce(add)); });
  time("1 KiB sort", [&] { fl::eval(wide | fl::sort_by([](const auto& each) { return each[0]; })); });
  fmt::print("  ({} compiled)\n", fl::counters().compiles);
}

void print_call_costs(const std::string& program) {
  workload data(small);
  const peers plain = plain_peers(data.raw());
  const row saxpy = engine_rows(data).front();
  verify(saxpy);
  fmt::print("\nA call on {} items\n", small);
  compare("map, no wait", tuned_peers(data.raw()).at("unsynchronised_saxpy"), saxpy.run);
  compare("map, recorded", tuned_peers(data.raw()).at("unsynchronised_saxpy"), fl::record(saxpy.run));
  compare("sum, read", plain.at("sum"), [&] { (data.x | fl::sum()).get(); });
  compare("scan, wait", plain.at("scan"), [&] {
    data.out = data.x | fl::scan(fl::plus);
    fl::wait();
  });
  compare("copy_if, read", plain.at("copy_if"),
          [&] { (data.x | fl::filter([](auto v) { return v > 0; }) | fl::store_prefix(data.out)).get(); });

  fmt::print("\nPlanning a chain of sums\n");
  for (const int nodes : {10'000, 100'000}) {
    fl::expr<float> chain = data.x;
    for (int k = 0; k < nodes; ++k) chain = chain + 1.0F;
    fmt::print("{:<7} nodes {:7.2f} us a node\n", nodes, wall_microseconds(1, [&] { fl::explain(chain); }) / nodes);
  }

  fmt::print("\nA new process, once its GPU has started\n");
  const fl::detail::jit::private_folder folder;
  for (const char* cache : {"empty cache", "on disk"}) {
    const auto child = fl::detail::jit::host::run_process(
        {"env", "FUSELAGE_CACHE_DIR=" + (folder / "cache").string(), program, "--first-calls"});
    if (!child.succeeded) throw std::runtime_error(child.output);
    fmt::print("{}\n{}", cache, child.output);
  }
}
