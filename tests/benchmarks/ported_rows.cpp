// Each row's plain form in Thrust, beside the same calls in Fuselage. Their results are compared first.
#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "bench.hpp"
#include "ordering_peers.hpp"

namespace {

/// Sums in another order differ by rounding, in proportion to the largest.
bool is_near(const fl::vector<float>& a, const fl::vector<float>& b) {
  const auto same_bits = fl::bit_cast<int>(a) == fl::bit_cast<int>(b);
  return ((same_bits || fl::abs(a - b) <= 1e-3F * (fl::abs(a) | fl::max())) | fl::all()).get();
}

bool is_close(const answer& a, const answer& b) {
  if (!std::holds_alternative<float>(a)) return a == b;
  return std::abs(std::get<float>(a) - std::get<float>(b)) <= 1e-3F * std::abs(std::get<float>(a));
}

template <class T>
bool is_same(const fl::vector<T>& a, const fl::vector<T>& b) {
  return ((a == b) | fl::all()).get();
}

class ported_table {
 public:
  /// `agree` runs its two arguments in turn, and compares what they leave.
  template <class Agree>
  double print(const std::string& name, const peers& thrust, const peers& ported, const action& prepare,
               const Agree& agree) {
    if (!agree(thrust.at(name), ported.at(name))) throw std::runtime_error(name + " differs from Thrust's result");
    const auto ms = medians_of({thrust.at(name), ported.at(name)}, time_once, prepare);
    fmt::print("{:<16} thrust {:7.3f}  stl {:7.3f} ms  {:5.2f}x\n", name, ms[0], ms[1], ms[0] / ms[1]);
    return ms[0] / ms[1];
  }

  void count(double ratio) {
    log_sum_ += std::log(ratio);
    ++rows_;
  }

  void print_mean() const {
    fmt::print("Geometric mean of these {} rows: {:.2f}x\n", rows_, std::exp(log_sum_ / rows_));
  }

 private:
  double log_sum_ = 0;
  int rows_ = 0;
};

auto float_rows(ported_table& table, workload& data, const port& ported_to) {
  return [&, thrust = plain_peers(data.raw()), ported = ported_to.calls(data.raw())](const std::string& name) {
    const auto prepare = [&] {
      data.answers.clear();
      data.out = data.y;
    };
    const auto agree = [&](const action& theirs, const action& ours) {
      const auto from_scratch = [&](const action& run) {
        data.heads = fl::full(data.x.size(), 0);
        prepare(), run();
      };
      from_scratch(theirs);
      const auto [out, heads, answers] = std::tuple(data.out, data.heads, data.answers);
      from_scratch(ours);
      return is_near(out, data.out) && is_same(heads, data.heads) &&
             std::ranges::equal(answers, data.answers, is_close);
    };
    return table.print(name, thrust, ported, prepare, agree);
  };
}

void print_ordering(ported_table& table, int size, const port& ported_to) {
  using words = fl::vector<unsigned>;
  const fl::vector<float> x = random_floats(size, 1);
  const words payload = random_bits(size, 3);
  words source = random_bits(size, 1);
  words keys(size);
  words values(size);
  int kept = 0;
  const ordering_arrays raw{size, x.data(), source.data(), payload.data(), keys.data(), values.data()};
  const peers thrust = plain_ordering_peers(raw, &kept);
  const peers ported = ported_to.ordering_calls(raw, &kept);
  const auto prepare = [&] { fl::eval(source | fl::store(keys), payload | fl::store(values)); };
  const auto agree = [&](const action& theirs, const action& ours) {
    prepare(), theirs();
    const auto [their_keys, their_values] = std::tuple(keys, values);
    prepare(), ours();
    return is_same(their_keys, keys) && is_same(their_values, values);
  };
  const auto print = [&](const char* name) { table.count(table.print(name, thrust, ported, prepare, agree)); };

  for (const char* name : {"histogram", "sort_32m", "sort", "sort_by_key", "sort_compare"}) print(name);
  source &= 0xffffU;
  print("sort_narrow");
  source = random_bits(size, 1);
  for (const int first : {0, size / 2}) {
    const auto half = fl::span(source).subspan(first, size / 2);
    fl::eval(half | fl::sort() | fl::store(half));
  }
  print("merge");
}

}  // namespace

void print_ported_rows(int size, int sorted_size, const port& ported_to) {
  fmt::print("{}: the plain calls, {}\n", describe_peers(), ported_to.title);
  ported_table table;
  workload data(size);
  const auto print = float_rows(table, data, ported_to);
  for (const char* name : {"saxpy", "map_bytes", "chain4", "sum", "argmin", "stats", "scan", "copy_if", "filter_scan",
                           "drawdown", "unique", "reduce_by_key", "best_group", "scan_by_key", "softmax", "stencil7"})
    table.count(print(name));
  print_ordering(table, sorted_size, ported_to);
  table.print_mean();
  for (const char* name :
       {"for_each", "transform_if", "gather", "scatter", "reverse", "remove_if", "partition", "partition_copy"})
    print(name);
}
