// Inputs, checks and timing for the benchmark's tables.
#pragma once

#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <string>
#include <vector>

#include "matrix_peers.hpp"
#include "peers.hpp"

namespace fl = fuselage;

struct workload {
  explicit workload(int size);
  arrays raw() {
    return {
        static_cast<int>(x.size()), x.data(), y.data(), keys.data(), out.data(), spare.data(), heads.data(), &answers};
  }

  fl::vector<float> x;
  fl::vector<float> y;
  fl::vector<int> keys;
  fl::vector<float> out;
  fl::vector<float> spare;
  fl::vector<int> heads;
  std::vector<float> host_x;
  std::vector<float> host_y;
  std::vector<answer> answers;
};

struct row {
  std::string name;
  double floor_bytes_per_item;  ///< The fewest that any program must move.
  action run;
  std::function<bool()> is_right;  ///< Compares the last run's result with a sequential loop on the host.
};

std::vector<row> engine_rows(workload& data);
std::vector<row> scan_rows(workload& data);
row stencil7_row(workload& data);
row softmax_row(workload& data, int width);

/// Item `i` of `random_bits`, traced or on the host. It is SplitMix64's finaliser.
template <class Index>
auto random_bits_at(const Index& i, std::uint64_t seed) {
  auto z = (i + 1U + (seed << 40)) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return z ^ (z >> 31);
}

inline float random_float_at(std::uint64_t i, std::uint64_t seed) {
  return static_cast<float>(random_bits_at(i, seed) >> 40) * 0x1p-23F - 1.0F;
}

fl::expr<std::uint64_t> random_bits(int size, std::uint64_t seed);
fl::expr<float> random_floats(int size, std::uint64_t seed);

struct row_printer {
  /// Checks and times a row, if it is wanted. It may lack either peer. The ratio is to the tuned one, or else
  /// to the plain one, or else to the floor.
  void print(const row& ours, int size, const action& plain, const action& tuned, const action& prepare = {}) const;

  std::function<bool(const std::string&)> is_wanted;
  double copy_ms_per_byte;
};

void print_ordering_rows(int size, const row_printer& printer);
void print_planner_rows(workload& data, const peers& plain, const row_printer& printer);

/// The rows on tensors. The largest has `side` squared items, and `side` is a power of two from 1,024 on.
void print_array_rows(int side, const matrix_peers& loops, const row_printer& printer);
bool is_array_row(const std::string& name);

struct table_peers;

/// The rows on tables and sparse data. `size` is a power of two from 2^24 on.
void print_table_rows(int size, const table_peers& peers, const row_printer& printer);
bool is_table_row(const std::string& name);

/// Thrust's calls inside `fl::fuse`, on `size` items, and recorded programs.
void print_program_rows(int size, const row_printer& printer);
inline bool is_program_row(const std::string& name) {
  return name == "programs" || name.starts_with("fused_") || name.starts_with("cg_") || name == "particles";
}

/// `group_by` beside a sort and `reduce_by_key`, from one group to half as many as there are items.
void print_group_sweep(int size);

/// For each run, the median of some measurements after 2 that are dropped. They take turns, so that drift hits all
/// alike. `prepare` runs untimed before each.
std::vector<double> medians_of(const std::vector<action>& runs, const std::function<double(const action&)>& measure,
                               const action& prepare = {}, int counted = 15);

/// For one of `calls` calls, on the host's clock, until the device has finished.
double wall_microseconds(int calls, const action& run);

template <class T, class Expected>
bool each_is(const std::vector<T>& items, const Expected& expected) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i] != expected(i)) return false;
  }
  return true;
}

inline constexpr auto seven_point = [](auto left, auto right, auto up, auto down, auto front, auto back, auto centre) {
  return left + right + up + down + front + back - 6 * centre;
};

/// The seven-point stencil on the items that have all their taps, into the same places of `out`.
fl::effect stencil7(workload& data);

/// Runs a row once. Throws if its result is wrong.
void verify(const row& checked);

/// The cost of a call, of a compile and of a disk hit. `program` is this one, for the processes that it starts.
void print_call_costs(const std::string& program);
void print_first_calls();

struct ordering_arrays;

/// One way to run Thrust's plain calls on Fuselage.
struct port {
  const char* title;
  peers (*calls)(const arrays&);
  peers (*ordering_calls)(const ordering_arrays&, int* kept);
};

/// Each row's plain form in Thrust and in a port.
void print_ported_rows(int size, int sorted_size, const port& ported_to);

/// Float sums by `reduce_by_index`, for several numbers of groups.
void print_group_sums(int size);

/// Pipelines in which fusing would repeat work, beside their stages one by one.
void print_cuts(int size);

/// Random pipelines, likewise.
void print_cliffs();

/// A filter, scan and sum of host data that passes through `device_bytes`, beside the bare upload.
void print_chunks(std::int64_t size, std::int64_t device_bytes);

void print_sweep();
void print_width_sweep();
void print_sort_sweep();

/// Copies, permutations and reductions of tensors over shapes, pitches and item sizes, each beside its floor.
/// Each input has about `array_bytes`, a power of two.
void print_shape_sweep(int array_bytes, double copy_ms_per_byte);

/// Argument bytes, registers and time of chains and stencils; and source functors beside their traced twins.
void print_functor_costs();
