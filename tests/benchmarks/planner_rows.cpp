// Rows that are fast only if the planner chooses well: a backward scan, compactions, and gathers.
#include <cmath>
#include <fuselage/stl.hpp>

#include "bench.hpp"
#include "planner_peers.hpp"
#include "sparse.hpp"

namespace {

bool starts_with(const fl::vector<float>& found, const std::vector<float>& expected) {
  return fl::span(found).subspan(0, std::ssize(expected)).to_host() == expected;
}

void print_compactions(workload& data, const peers& plain, const row_printer& printer) {
  const int size = data.raw().size;
  std::vector<float> high;
  std::vector<float> low;
  const auto part_on_host = [&] {
    if (high.empty())
      std::ranges::partition_copy(data.host_x, back_inserter(high), back_inserter(low), [](float v) { return v > 0; });
  };

  const auto is_positive = [](auto v) { return v > 0; };
  const auto partition = [&] {
    fl::eval(data.x | fl::filter(is_positive) | fl::store_prefix(data.out),
             data.x | fl::filter([&](auto v) { return !is_positive(v); }) | fl::store_prefix(data.spare));
  };
  const auto is_parted = [&] { return part_on_host(), starts_with(data.out, high) && starts_with(data.spare, low); };
  printer.print({"partition", 8, partition, is_parted}, size, plain.at("partition_copy"), cub_partition(data.raw()));

  const auto refill = [&] { data.out = data.x + 0.0F; };
  const auto remove = [&, out = fl::stl::device_ptr<float>(data.out.data())] {
    fl::stl::remove_if(out, out + size, is_positive);
  };
  refill();
  printer.print({"remove_in_place", 6, remove, [&] { return part_on_host(), starts_with(data.out, low); }}, size,
                plain.at("remove_if"), cub_remove_in_place(data.raw()), refill);
}

void print_suffix_sum(workload& data, const row_printer& printer) {
  const auto is_right = [&] {
    const std::vector<float> found = data.out.to_host();
    double sum = 0;
    double worst = 0;
    double largest = 0;
    for (std::size_t i = found.size(); i-- > 0;) {
      largest = std::max(largest, std::abs(sum += data.host_x[i]));
      worst = std::max(worst, std::abs(found[i] - sum));
    }
    return worst <= 1e-4 * largest;
  };
  const auto run = [&] { data.out = data.x | fl::reverse() | fl::scan(fl::plus) | fl::reverse(); };
  printer.print({"suffix_sum", 8, run, is_right}, data.raw().size, thrust_suffix_sum(data.raw()),
                cub_suffix_sum(data.raw()));
}

/// The five-point matrix of a square grid, times a vector, by a functor that loops over its row.
void print_row_loop(const row_printer& printer) {
  const compressed_rows matrix = grid_matrix(4096);
  const int rows = matrix.rows();
  const fl::vector<float> x = random_floats(rows, 5);

  const auto product = [ends = fl::span(matrix.offsets), a = fl::span(matrix.values), at = fl::span(matrix.columns),
                        v = fl::span(x)](auto row) {
    const auto last = ends[row + 1];
    const auto goes_on = [&](auto k, auto) { return k < last; };
    const auto add = [&](auto k, auto sum) { return std::tuple{k + 1, sum + a[k] * v[at[k]]}; };
    return std::get<1>(fl::loop(std::tuple{ends[row] + 0, 0.0F}, goes_on, add));
  };
  fl::vector<float> ours(rows);
  fl::vector<float> theirs(rows);
  const action peer = cusparse_product(matrix.raw(), x.data(), theirs.data());
  const auto is_right = [&] { return peer(), (fl::abs(ours - theirs) | fl::max()).get() < 1e-5F; };
  printer.print({"row_loop", 52, [&] { ours = fl::iota(rows) | fl::map(product); }, is_right}, rows, {}, peer);
}

/// The sum of a / b over each row's columns, in a matrix whose rows and columns follow a power law.
void print_gather_quotient(const row_printer& printer) {
  static constexpr int rows = 1 << 22;
  constexpr int entries = 1 << 26;
  const compressed_rows matrix = power_law_matrix(rows, entries);
  const fl::vector<float> a = random_floats(rows, 8);
  const fl::vector<float> b = random_floats(rows, 9) + 3.0F;
  const auto sums =
      fl::gather(matrix.columns) | fl::per_segment(matrix.offsets, [](auto row) { return row | fl::sum(); });

  fl::vector<float> quotient(rows);
  fl::vector<float> ours(rows);
  fl::vector<float> staged(rows);
  const action peer = [&] {
    quotient = a / b;
    staged = quotient | sums;
  };
  const auto is_right = [&] { return peer(), (fl::abs(ours - staged) | fl::max()).get() < 1e-2F; };
  printer.print({"gather_quotient", 4.25, [&] { ours = (a / b) | sums; }, is_right}, entries, {}, peer);
}

}  // namespace

void print_planner_rows(workload& data, const peers& plain, const row_printer& printer) {
  print_suffix_sum(data, printer);
  print_compactions(data, plain, printer);
  if (printer.is_wanted("row_loop")) print_row_loop(printer);
  if (printer.is_wanted("gather_quotient")) print_gather_quotient(printer);
}
