// Groups, joins, selection, segments and windows. Each result is compared with one that other stages give.
#include <fmt/core.h>

#include <set>

#include "bench.hpp"
#include "sparse.hpp"
#include "table_peers.hpp"

namespace {

constexpr auto first_part = [](auto key, auto...) { return key; };
constexpr auto row_sum = [](auto row) { return row | fl::sum(); };

template <class... Parameter, class... Given>
action peer_of(const std::function<action(Parameter...)>& make, const Given&... given) {
  return make ? make(given...) : action();
}

bool are_near(const auto& a, const auto& b, double slack) { return ((fl::abs(a - b) <= slack) | fl::all()).get(); }

fl::expr<int> random_below(int size, int limit, std::uint64_t seed) {
  return fl::cast<int>((random_bits(size, seed) >> 32) % static_cast<unsigned>(limit));
}

fl::expr<std::uint64_t> keys_of(const auto& numbers) { return fl::cast<std::uint64_t>(numbers + 1) * key_multiplier; }

class table_rows {
 public:
  table_rows(int size, const table_peers& peers, const row_printer& printer)
      : size_(size), peers_(peers), printer_(printer), x_(random_floats(size, 1)) {}

  void print() const {
    print_keyed("1k", 1000);
    print_keyed("1m", 1'000'000);
    if (printer_.is_wanted("tpch_q1")) print_query_1();
    if (printer_.is_wanted("tpch_q3")) print_query_3();
    print_selections();
    if (printer_.is_wanted("search_16m")) print_search();
    if (printer_.is_wanted("segment_sums")) print_segment_sums();
    if (printer_.is_wanted("spmv_grid")) print_product("spmv_grid", grid_matrix(size_ >> 16));
    if (printer_.is_wanted("spmv_power_law")) print_product("spmv_power_law", power_law_matrix(size_ >> 6, size_ >> 2));
    if (printer_.is_wanted("sliding_max")) print_sliding();
  }

 private:
  /// 60 million for 2^28 items.
  int line_items() const { return static_cast<int>(60e6 * size_ / (1 << 28)); }

  void print_keyed(const std::string& suffix, int groups) const {
    if (!printer_.is_wanted("group_" + suffix) && !printer_.is_wanted("join_" + suffix)) return;
    const auto numbers = random_below(size_, groups, 2);
    const fl::vector<std::uint64_t> keys = keys_of(numbers);
    const keyed_rows raw{size_, groups, keys.data(), x_.data()};
    const auto all_keys = keys_of(fl::iota(groups));

    fl::vector<std::tuple<std::uint64_t, float>> sums;
    const auto are_sums = [&] {
      const fl::vector expected =
          fl::zip(all_keys, x_ | fl::reduce_by_index(numbers, groups, 0.0F, fl::plus)) | fl::sort();
      return (((sums | fl::member<0>()) == (expected | fl::member<0>())) | fl::all()).get() &&
             are_near(sums | fl::member<1>(), expected | fl::member<1>(), 1e-2);
    };
    printer_.print({"group_" + suffix, 12, [&] { sums = x_ | fl::group_by(keys, fl::plus); }, are_sums}, size_, {},
                   peer_of(peers_.group, raw));

    const fl::vector<float> weights = random_floats(groups, 3);
    const auto table = fl::eval(fl::lookup_table(fl::zip(all_keys, weights), first_part));
    const auto weigh = fl::map([](auto item, auto row) { return std::get<1>(item) * std::get<1>(row); });
    fl::scalar<float> total;
    const auto is_total = [&] {
      return std::abs(total.get() - ((x_ * (weights | fl::gather(numbers))) | fl::sum()).get()) < 1;
    };
    printer_.print({"join_" + suffix, 12,
                    [&] { total = fl::zip(keys, x_) | fl::join(table, first_part) | weigh | fl::sum(); }, is_total},
                   size_, {}, peer_of(peers_.join_into_sum, raw));
  }

  void print_query_1() const {
    const int rows = line_items();
    const fl::vector<char> flag = random_below(rows, 3, 1);
    const fl::vector<char> status = random_below(rows, 2, 2);
    const fl::vector<int> day = random_below(rows, 2500, 3);
    const fl::vector<double> quantity = random_below(rows, 50, 4);
    const fl::vector<double> price = random_below(rows, 100'000, 5);
    const fl::vector<double> discount = random_below(rows, 11, 6) * 0.01;
    const fl::vector<double> tax = random_below(rows, 9, 7) * 0.01;
    const auto paid = price * (1 - discount);
    const auto shipped =
        fl::zip(day, fl::zip(flag, status), fl::zip(quantity, price, paid, paid * (1 + tax), discount, 1.0)) |
        fl::filter([](auto own, auto, auto) { return own <= 2450; });
    const auto report = shipped | fl::member<2>() | fl::group_by(shipped | fl::member<1>(), fl::plus);
    auto found = fl::eval(report);
    const auto is_right = [&] {
      const auto charges =
          fl::select(day <= 2450, paid * (1 + tax), 0.0) | fl::reduce_by_index(flag * 2 + status, 6, 0.0, fl::plus);
      return are_near((found | fl::member<1>() | fl::member<3>()) / charges, 1.0, 1e-9);
    };
    printer_.print({"tpch_q1", 38, [&] { found = report; }, is_right}, rows, {}, {});
  }

  /// Both tables are built in each run. Keys are sparse, and the rows lie in random order.
  void print_query_3() const {
    const int rows = line_items();
    const int orders = rows / 4;
    const fl::vector<int> customer_key = fl::iota<int>(orders / 10) | fl::shuffle(1);
    const fl::vector<char> segment = customer_key % 5;
    const fl::vector<int> order_number = fl::iota<int>(orders) | fl::shuffle(2);
    const fl::vector<std::uint64_t> order_key = keys_of(order_number);
    const fl::vector<int> buyer = random_below(orders, orders / 10, 3) | fl::gather(order_number);
    const fl::vector<int> order_day = order_number % 2400;
    const auto item_order = random_below(rows, orders, 4);
    const fl::vector<std::uint64_t> item_key = keys_of(item_order);
    const fl::vector<int> ship_day = item_order % 2400 + random_below(rows, 121, 5) + 1;
    const fl::vector<double> price = random_below(rows, 100'000, 6);
    const fl::vector<double> discount = random_below(rows, 11, 7) * 0.01;

    fl::vector<std::tuple<double, std::uint64_t>> best;
    const auto run = [&] {
      const fl::lookup_table customers(
          fl::zip(customer_key, segment) | fl::filter([](auto, auto own) { return own == 1; }), first_part);
      const auto open = fl::zip(order_key, buyer, order_day) |
                        fl::filter([](auto, auto, auto day) { return day < 1170; }) |
                        fl::semi_join(customers, [](auto, auto key, auto) { return key; });
      const auto items = fl::zip(item_key, ship_day, price * (1 - discount)) |
                         fl::filter([](auto, auto day, auto) { return day > 1170; }) |
                         fl::join(fl::eval(fl::lookup_table(open, first_part)), first_part) | fl::member<0>();
      best = items | fl::member<2>() | fl::group_by(items | fl::member<0>(), fl::plus) |
             fl::map([](auto key, auto revenue) {
               return std::tuple{revenue, key};
             }) |
             fl::top_k(10);
    };
    const auto is_right = [&] {
      const auto counts = ship_day > 1170 && item_order % 2400 < 1170 &&
                          (random_below(orders, orders / 10, 3) | fl::gather(item_order)) % 5 == 1;
      const auto revenues =
          fl::select(counts, price * (1 - discount), 0.0) | fl::reduce_by_index(item_order, orders, 0.0, fl::plus);
      return are_near(best | fl::member<0>(), revenues | fl::top_k(10), 1e-6);
    };
    printer_.print({"tpch_q3", 32, run, is_right}, rows, {}, {});
  }

  void print_selections() const {
    fl::scalar<float> middle;
    const auto is_middle = [&] {
      return middle.get() == (x_ | fl::sort() | fl::slice(size_ / 2 - 1, size_ / 2 + 1) | fl::mean()).get();
    };
    printer_.print({"median", 4, [&] { middle = x_ | fl::median(); }, is_middle}, size_, {}, {});

    fl::vector<float> out;
    const auto equals = [&](const auto& expected) { return [&out, expected] { return are_near(out, expected, 0); }; };
    printer_.print({"top_1m", 4, [&] { out = x_ | fl::top_k(1 << 20); },
                    equals(x_ | fl::sort(fl::greater) | fl::slice(0, 1 << 20))},
                   size_, {}, {});
    const auto front = [](auto row) { return row | fl::sort(fl::greater) | fl::slice(0, 50); };
    printer_.print(
        {"row_top_50", 4, [&] { out = x_ | fl::per_row(131'072, [](auto row) { return row | fl::top_k(50); }); },
         equals(x_ | fl::per_row(131'072, front))},
        size_, {}, {});

    for (const auto& [name, width] : {std::pair{"row_median_4k", 4096}, {"row_median_128k", 131'072}}) {
      const auto by_sort = [half = width / 2](auto row) {
        return row | fl::sort() | fl::slice(half - 1, half + 1) | fl::mean();
      };
      const auto medians = x_ | fl::per_row(width, [](auto row) { return row | fl::median(); });
      printer_.print({name, 4, [&] { out = medians; }, equals(x_ | fl::per_row(width, by_sort))}, size_, {}, {});
    }

    const auto quartiles = fl::quantiles({0.25, 0.5, 0.75});
    printer_.print(
        {"row_quartiles", 4, [&] { out = x_ | fl::per_row(131'072, [&](auto row) { return row | quartiles; }); },
         equals(x_ | fl::per_row(131'072, [&](auto row) { return row | fl::sort() | quartiles; }))},
        size_, {}, {});
    const auto tall = x_ | fl::reshape(fl::shape{size_ / 256, 256});
    const auto tall_as_rows = tall | fl::transpose() | fl::along(1, quartiles) | fl::transpose() | fl::flatten();
    printer_.print(
        {"col_quartiles", 4, [&] { out = tall | fl::along(0, quartiles) | fl::flatten(); }, equals(tall_as_rows)},
        size_, {}, {});

    for (const auto& [name, height] :
         {std::pair{"col_median_32", 32}, {"col_median_4k", 1 << 12}, {"col_median_256k", 1 << 18}}) {
      const auto matrix = x_ | fl::reshape(fl::shape{height, size_ / height});
      const auto medians = matrix | fl::along(0, fl::median()) | fl::flatten();
      const auto of_rows =
          matrix | fl::transpose() | fl::flatten() | fl::per_row(height, [](auto row) { return row | fl::median(); });
      printer_.print({name, 4, [&] { out = medians; }, equals(of_rows)}, size_, {}, {});
    }

    if (!printer_.is_wanted("sort_rows_32")) return;
    const fl::vector<int> offsets = fl::iota<int>(size_ / 32 + 1) * 32;
    fl::vector<float> theirs(size_);
    printer_.print({"sort_rows_32", 8, [&] { out = x_ | fl::per_row(32, [](auto row) { return row | fl::sort(); }); },
                    equals(fl::zip(fl::iota<int>(size_) / 32, x_) | fl::sort() | fl::member<1>())},
                   size_, {},
                   peer_of(peers_.sort_segments, x_.data(), theirs.data(), size_, offsets.data(), size_ / 32));
  }

  void print_search() const {
    constexpr int length = 1 << 24;
    const fl::vector<unsigned> sorted = fl::cast<unsigned>(random_bits(length, 1)) | fl::sort();
    const fl::vector<unsigned> needles = random_bits(size_, 2);
    fl::vector<int> places(size_);
    fl::vector<int> theirs(size_);
    const auto is_right = [&] {
      const auto at = [&](const auto& place) { return sorted | fl::gather(fl::clamp(place, 0, length - 1)); };
      return (((places == 0 || at(places - 1) < needles) && (places == length || at(places) >= needles)) | fl::all())
          .get();
    };
    printer_.print({"search_16m", 4, [&] { places = needles | fl::lower_bound(sorted); }, is_right}, size_, {},
                   peer_of(peers_.search, sorted.data(), length, needles.data(), size_, theirs.data()));
  }

  /// Each segment's sum, by atomics in doubles.
  static auto sums_by_index(const auto& items, const fl::vector<int>& offsets) {
    const auto numbers = (fl::iota<int>(items.size()) | fl::upper_bound(offsets)) - 1;
    return items | fl::reduce_by_index(numbers, offsets.size() - 1, 0.0F, fl::plus);
  }

  void print_segment_sums() const {
    const int segments = size_ / 32;
    const auto lengths =
        fl::cast<int>(fl::minimum(2 / (fl::cast<double>(random_bits(segments + 1, 3) >> 11) * 0x1p-53), 1e5));
    const fl::vector<int> offsets = fl::minimum(lengths | fl::exclusive_scan(0, fl::plus), size_);
    const auto items = fl::span(x_).subspan(0, offsets[segments]);
    fl::vector<float> sums(segments);
    fl::vector<float> theirs(segments);
    printer_.print({"segment_sums", 4 + 8.0 * segments / offsets[segments],
                    [&] { sums = items | fl::per_segment(offsets, row_sum); },
                    [&] { return are_near(sums, sums_by_index(items, offsets), 1e-2); }},
                   offsets[segments], peer_of(peers_.sum_segments, x_.data(), offsets.data(), segments, theirs.data()),
                   {});
  }

  void print_product(const std::string& name, const compressed_rows& matrix) const {
    const fl::vector<float> x = random_floats(matrix.rows(), 5);
    const auto terms = matrix.values * (x | fl::gather(matrix.columns));
    fl::vector<float> ours(matrix.rows());
    fl::vector<float> theirs(matrix.rows());
    printer_.print({name, 8 + 12.0 * matrix.rows() / matrix.entries(),
                    [&] { ours = terms | fl::per_segment(matrix.offsets, row_sum); },
                    [&] { return are_near(ours, sums_by_index(terms, matrix.offsets), 1e-2); }},
                   matrix.entries(), {}, peer_of(peers_.product, matrix.raw(), x.data(), theirs.data()));
  }

  void print_sliding() const {
    fl::vector<float> out(size_ - 99);
    const auto is_right = [&] {
      const auto by_loop = [items = fl::span(x_)](auto first) {
        const auto take = [&](auto at, auto most) { return std::tuple{at + 1, fl::maximum(most, items[at])}; };
        return std::get<1>(fl::loop(
            std::tuple{first, -1.0F}, [&](auto at, auto) { return at < first + 100; }, take));
      };
      return are_near(out, fl::iota(out.size()) | fl::map(by_loop), 0);
    };
    printer_.print({"sliding_max", 8, [&] { out = x_ | fl::sliding(100, fl::maximum); }, is_right}, size_, {}, {});
  }

  int size_;
  const table_peers& peers_;
  const row_printer& printer_;
  fl::vector<float> x_;
};

}  // namespace

bool is_table_row(const std::string& name) {
  static const std::set<std::string> names{
      "tables",        "group_1k",      "group_1m",       "join_1k",       "join_1m",        "tpch_q1",
      "tpch_q3",       "median",        "top_1m",         "row_top_50",    "sort_rows_32",   "search_16m",
      "segment_sums",  "spmv_grid",     "spmv_power_law", "sliding_max",   "row_median_4k",  "row_median_128k",
      "row_quartiles", "col_quartiles", "col_median_32",  "col_median_4k", "col_median_256k"};
  return names.contains(name);
}

void print_table_rows(int size, const table_peers& peers, const row_printer& printer) {
  table_rows(size, peers, printer).print();
}

void print_group_sweep(int size) {
  const fl::vector<int> values = random_below(size, 9, 1);
  for (const bool is_zipf : {false, true}) {
    for (int groups = 1; groups <= size / 2; groups *= 8) {
      const auto unit = fl::cast<double>(random_bits(size, 2) >> 11) * 0x1p-53;
      const fl::vector<std::uint64_t> keys =
          is_zipf ? keys_of(fl::cast<int>(fl::pow(groups + 1.0, unit))) : keys_of(random_below(size, groups, 2));
      fl::vector<std::tuple<std::uint64_t, int>> ours;
      fl::vector<std::tuple<std::uint64_t, int>> by_sort;
      const auto sorted = fl::zip(keys, values) | fl::sort_by(first_part);
      const action peer = [&] {
        by_sort = sorted | fl::member<1>() | fl::reduce_by_key(sorted | fl::member<0>(), fl::plus);
      };
      const action run = [&] { ours = values | fl::group_by(keys, fl::plus); };
      const auto is_same =
          fl::all([](auto a, auto b) { return std::get<0>(a) == std::get<0>(b) && std::get<1>(a) == std::get<1>(b); });
      verify({"group_by", 12, run, [&] { return peer(), (fl::zip(ours, by_sort) | is_same).get(); }});
      const auto ms = medians_of({peer, run}, time_once);
      fmt::print("{:>9} keys, {:<7}  sort {:8.3f}  fuselage {:8.3f} ms  {:5.2f}x\n", groups,
                 is_zipf ? "Zipf" : "uniform", ms[0], ms[1], ms[0] / ms[1]);
    }
  }
}
