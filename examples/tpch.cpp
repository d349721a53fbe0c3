// TPC-H's queries 1, 3 and 6, on the .tbl files that `tpchgen-cli -s 1 --output-dir FOLDER` writes.
// Money stays in integers, so sums are exact in any order. Dates are numbers like 19980902.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <tuple>

#include "tbl_reader.hpp"

namespace fl = fuselage;

namespace {

constexpr int building = 1;

struct database {
  explicit database(const std::string& folder) {
    const auto parse_customer = [](tbl::line& fields) {
      const auto key = fields.integer();
      fields.skip(5);
      const auto segment = fields.one_of({"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"});
      fields.skip(1);
      return std::tuple{key, segment};
    };
    tbl::read(folder + "/customer.tbl", parse_customer, c_custkey, c_mktsegment);

    const auto parse_order = [](tbl::line& fields) {
      const std::tuple keys{fields.integer(), fields.integer()};
      fields.skip(2);
      const auto date = fields.date();
      fields.skip(2);
      const auto priority = fields.integer();
      fields.skip(1);
      return std::tuple_cat(keys, std::tuple{date, priority});
    };
    tbl::read(folder + "/orders.tbl", parse_order, o_orderkey, o_custkey, o_orderdate, o_shippriority);

    const auto parse_item = [](tbl::line& fields) {
      const auto order = fields.integer();
      fields.skip(3);
      std::tuple row{order,
                     fields.decimal(10'000'000),
                     fields.decimal(10'000'000),
                     fields.decimal(1),
                     fields.decimal(1),
                     fields.letter(),
                     fields.letter(),
                     fields.date()};
      fields.skip(5);
      return row;
    };
    tbl::read(folder + "/lineitem.tbl", parse_item, l_orderkey, l_quantity, l_extendedprice, l_discount, l_tax,
              l_returnflag, l_linestatus, l_shipdate);
    if ((l_extendedprice | fl::sum()).get() > std::numeric_limits<std::int64_t>::max() / 20'000)
      throw std::runtime_error("the charges might not fit 64 bits. Use a scale factor of 20 at most.");
  }

  fl::vector<std::int64_t> c_custkey, o_orderkey, o_custkey, o_shippriority, l_orderkey;
  fl::vector<int> o_orderdate, l_shipdate;
  fl::vector<int> l_quantity, l_extendedprice;  // in hundredths, as are the next two
  fl::vector<std::int8_t> l_discount, l_tax, c_mktsegment;
  fl::vector<char> l_returnflag, l_linestatus;
};

/// A count of 10^-places, as a decimal number.
std::string decimal(std::int64_t count, std::size_t places) {
  std::string digits = std::to_string(count);
  digits.insert(0, places + 1 - std::min(digits.size(), places + 1), '0');
  return digits.insert(digits.size() - places, ".");
}

/// The pricing summary report.
std::string query_1(const database& db) {
  const auto wide = [](const auto& column) { return fl::cast<std::int64_t>(column); };
  const auto discounted = wide(db.l_extendedprice) * (100 - db.l_discount);
  const auto amounts = fl::zip(wide(db.l_quantity), wide(db.l_extendedprice), discounted, discounted * (100 + db.l_tax),
                               wide(db.l_discount), std::int64_t{1});
  const auto shipped = fl::zip(db.l_shipdate, fl::zip(db.l_returnflag, db.l_linestatus), amounts) |
                       fl::filter([](auto date, auto, auto) { return date <= 19980902; });
  const auto report = shipped | fl::member<2>() | fl::group_by(shipped | fl::member<1>(), fl::plus);

  std::ostringstream out;
  out << std::fixed << std::setprecision(6);
  for (const auto& [key, sums] : report.to_host()) {
    const auto [quantity, price, after_discount, charge, discount, lines] = sums;
    out << std::get<0>(key) << '|' << std::get<1>(key) << '|' << decimal(quantity, 2) << '|' << decimal(price, 2) << '|'
        << decimal(after_discount, 4) << '|' << decimal(charge, 6) << '|';
    for (const std::int64_t sum : {quantity, price, discount})
      out << static_cast<double>(sum) / 100 / static_cast<double>(lines) << '|';
    out << lines << '\n';
  }
  return out.str();
}

/// The ten unshipped orders with the most revenue.
std::string query_3(const database& db) {
  static constexpr int day = 19950315;
  const auto first = [](auto key, auto...) { return key; };
  const fl::lookup_table customers(
      fl::zip(db.c_custkey, db.c_mktsegment) | fl::filter([](auto, auto segment) { return segment == building; }),
      first);
  const auto open_orders = fl::zip(db.o_orderkey, db.o_custkey, db.o_orderdate, db.o_shippriority) |
                           fl::filter([](auto, auto, auto date, auto) { return date < day; }) |
                           fl::semi_join(customers, [](auto, auto customer, auto, auto) { return customer; });
  const auto orders = fl::eval(fl::lookup_table(open_orders, first));

  const auto items =
      fl::zip(db.l_orderkey, db.l_shipdate, fl::cast<std::int64_t>(db.l_extendedprice) * (100 - db.l_discount)) |
      fl::filter([](auto, auto date, auto) { return date > day; }) | fl::join(orders, first);
  const auto order = items | fl::member<1>() | fl::map([](auto key, auto, auto date, auto priority) {
                       return std::tuple{date, key, priority};
                     });
  const auto best = items | fl::member<0>() | fl::member<2>() | fl::group_by(order, fl::plus) |
                    fl::map([](auto key, auto revenue) {
                      return std::tuple{-revenue, key};
                    }) |
                    fl::top_k(10, fl::less);

  std::ostringstream out;
  for (const auto& [loss, row] : best.to_host()) {
    const auto [date, key, priority] = row;
    out << key << '|' << decimal(-loss, 4) << '|' << std::to_string(date).insert(6, "-").insert(4, "-") << '|'
        << priority << '\n';
  }
  return out.str();
}

/// The revenue that some small discounts cost.
std::string query_6(const database& db) {
  const auto counts = db.l_shipdate >= 19940101 && db.l_shipdate < 19950101 && db.l_discount >= 5 &&
                      db.l_discount <= 7 && db.l_quantity < 2400;
  const auto revenue = fl::select(counts, fl::cast<std::int64_t>(db.l_extendedprice) * db.l_discount, 0) | fl::sum();
  return decimal(revenue.get(), 4) + '\n';
}

/// The answer goes to standard output. The best time of five more runs goes to standard error.
void print(int number, std::string (*query)(const database&), const database& db) {
  std::cout << "Query " << number << '\n' << query(db) << std::flush;
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    query(db);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::cerr << "Query " << number << " takes " << best.count() << " ms on " << fl::default_device().name() << '\n';
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) {
    std::cerr << "Usage: tpch FOLDER, which holds customer.tbl, orders.tbl and lineitem.tbl\n";
    return 2;
  }
  const database db(words[1]);
  print(1, query_1, db);
  print(3, query_3, db);
  print(6, query_6, db);
} catch (const std::exception& failure) {
  std::cerr << "tpch: " << failure.what() << '\n';
  return 1;
}
