// A first program with Thrust's names: vectors, sequence, fill and transform.
#include <fuselage/stl.hpp>
#include <iostream>
#include <iterator>

namespace stl = fuselage::stl;

int main() {
  stl::device_vector<int> days(10);
  stl::sequence(days.begin(), days.end(), 1);

  stl::device_vector<int> week(days.size());
  stl::fill(week.begin(), week.end(), 7);

  stl::transform(days.begin(), days.end(), week.begin(), days.begin(), stl::modulus<int>());
  stl::transform(days.begin(), days.end(), days.begin(), [](auto day) { return day * day; });

  const stl::host_vector<int> squares = days;
  stl::copy(squares.begin(), squares.end(), std::ostream_iterator<int>(std::cout, " "));
  std::cout << "\nSum: " << stl::reduce(days.begin(), days.end()) << '\n';
}
