// Usage: mpirun --bind-to none -n RANKS bench_ranks. Pipelines on shards, beside one process that has all the items and
// all the ranks' threads. It runs on the default device.
#include <fmt/core.h>
#include <omp.h>

#include <chrono>
#include <fuselage/mpi.hpp>
#include <stdexcept>
#include <thread>

#include "bench.hpp"

namespace {

/// A rank that waits here takes no core from those that work.
void sleep_until_all_arrive() {
  MPI_Request arrival = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &arrival);
  for (int all_are_here = 0; all_are_here == 0; MPI_Test(&arrival, &all_are_here, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::microseconds(500));
}

using cube = fl::tensor<float, 3>;

struct workload_on_ranks {
  const char* name;
  std::int64_t planes;  ///< Of 512 x 512 items.
  void (*run)(const cube& x, cube& out);
};

const std::array<workload_on_ranks, 5> workloads{{
    {"sum", 512, [](const cube& x, cube&) { (x | fl::sum()).get(); }},
    {"stencil", 512,
     [](const cube& x, cube& out) {
       using at = fl::offset<3>;
       out = x |
             fl::stencil(fl::edge::clamp, at{0, 0, -1}, at{0, 0, 1}, at{0, -1, 0}, at{0, 1, 0}, at{-1, 0, 0},
                         at{1, 0, 0}, at{0, 0, 0}) |
             fl::map(seven_point);
     }},
    {"scan", 512,
     [](const cube& x, cube& out) { out = x | fl::flatten() | fl::scan(fl::maximum) | fl::reshape(x.shape()); }},
    {"by key", 128,
     [](const cube& x, cube& out) {
       const auto items = x | fl::flatten();
       out = items | fl::scan_by_key(items > 0.1F, fl::maximum) | fl::reshape(x.shape());
     }},
    {"sort", 128, [](const cube& x, cube& out) { out = x | fl::flatten() | fl::sort() | fl::reshape(x.shape()); }},
}};

/// A number that depends on each item and its position, and not on the order of the additions.
std::uint64_t checksum(const cube& x) {
  const auto mixed = [](auto i, auto v) {
    return random_bits_at(fl::cast<std::uint64_t>(i), 1) * fl::bit_cast<unsigned>(v);
  };
  return (x | fl::flatten() | fl::enumerate() | fl::map(mixed) | fl::sum()).get();
}

void print_row(const workload_on_ranks& work, const fl::mpi::communicator& world, const fl::mpi::communicator& alone) {
  const bool is_first = world.rank() == 0;
  const auto items = [&](bool is_wanted) {
    const fl::shape extents{is_wanted ? work.planes : 0, std::int64_t{512}, std::int64_t{512}};
    return fl::random::uniform<float>(extents.extents[0] << 18, 1) | fl::reshape(extents);
  };
  // Without MPI, on one rank, and on all.
  const std::array<cube, 3> x{items(is_first), fl::mpi::distribute(alone, items(is_first)),
                              fl::mpi::distribute(world, items(true))};
  std::array<cube, 3> out = x;

  const int own_threads = omp_get_max_threads();
  std::vector<action> runs;
  double last_us = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    runs.emplace_back([&, k] {
      const bool is_on_all = k == 2;
      omp_set_num_threads(is_on_all ? own_threads : own_threads * world.size());
      if (is_on_all) MPI_Barrier(MPI_COMM_WORLD);
      if (is_on_all || is_first) last_us = wall_microseconds(1, [&] { work.run(x[k], out[k]); });
      sleep_until_all_arrive();
    });
  }
  const auto us = medians_of(runs, [&](const action& run) { return run(), last_us; });
  const std::uint64_t on_all = checksum(out[2]);
  if (!is_first) return;
  if (on_all != checksum(out[0]) || on_all != checksum(out[1]))
    throw std::runtime_error(std::string(work.name) + " gave a wrong result");
  fmt::print("{:<8} one process {:8.3f}  one rank {:8.3f} {:5.2f}x  {} ranks {:8.3f} ms {:5.2f}x\n", work.name,
             us[0] / 1e3, us[1] / 1e3, us[0] / us[1], world.size(), us[2] / 1e3, us[0] / us[2]);
}

/// With a few items on each rank, all the time is the host's and the collectives'.
void print_fixed_costs(const fl::mpi::communicator& world) {
  const cube x = fl::mpi::shard(world, cube(fl::shape{8, 8, 8}));
  cube out = x;
  for (const workload_on_ranks& work : workloads) {
    const auto us =
        medians_of({[&] { work.run(x, out); }}, [](const action& run) { return wall_microseconds(20, run); });
    if (world.rank() == 0) fmt::print("{:<8} of 512 items a rank {:8.1f} us\n", work.name, us[0]);
  }
}

}  // namespace

int main() try {
  const fl::mpi::communicator world(MPI_COMM_WORLD);
  const fl::mpi::communicator alone(MPI_COMM_SELF);
  if (world.rank() == 0)
    fmt::print("{} ranks of {} threads, on {}\n", world.size(), omp_get_max_threads(), fl::default_device().name());
  for (const workload_on_ranks& work : workloads) print_row(work, world, alone);
  print_fixed_costs(world);
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
