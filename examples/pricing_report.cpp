// A filtered group-by in the manner of TPC-H's first query, over made-up line items. One kernel reads each column once.
#include <cstdint>
#include <fuselage/fuselage.hpp>
#include <iomanip>
#include <iostream>
#include <tuple>

namespace fl = fuselage;

int main() try {
  constexpr int rows = 1 << 20;
  const auto column = [](std::uint64_t seed, int low, int high) {
    return fl::eval(fl::random::uniform<int>(rows, seed, low, high));
  };
  const auto returned = column(1, 0, 2);  // A, N or R
  const auto status = column(2, 0, 1);    // F or O
  const auto ship_day = column(3, 0, 2499);
  const auto quantity = column(4, 1, 50);
  const auto cents = column(5, 90'000, 10'000'000);
  const auto discount = column(6, 0, 10);  // per cent, as is the tax
  const auto tax = column(7, 0, 8);

  // Money stays in integers, so the sums are exact in any order.
  const auto charge = fl::cast<std::int64_t>(cents) * (100 - discount) * (100 + tax);
  const auto shipped = fl::zip(ship_day, returned * 2 + status, quantity, charge) |
                       fl::filter([last_day = 2400](auto day, auto...) { return day <= last_day; });
  const auto group = shipped | fl::map([](auto, auto number, auto...) { return number; });
  const auto amounts = shipped | fl::map([](auto, auto, auto items, auto due) { return std::tuple{1, items, due}; });
  const auto add = [](auto a, auto b) {
    return std::tuple{get<0>(a) + get<0>(b), get<1>(a) + get<1>(b), get<2>(a) + get<2>(b)};
  };
  const auto report = amounts | fl::reduce_by_index(group, 6, std::tuple{0, 0, 0}, add);

  std::cout << fl::explain(report) << "Flag Status    Lines Mean quantity         Charge\n"
            << std::fixed << std::setprecision(2);
  int number = 0;
  for (const auto& [lines, items, due] : report.to_host()) {
    std::cout << std::setw(4) << "ANR"[number / 2] << std::setw(7) << "FO"[number % 2] << std::setw(9) << lines
              << std::setw(14) << 1.0 * items / lines << std::setw(15) << static_cast<double>(due) / 1e6 << '\n';
    ++number;
  }
} catch (const fl::error& failure) {
  std::cerr << "pricing_report: " << failure.what() << '\n';
  return 1;
}
