// A policy of your own. It overloads for_each, and so also sees the algorithms that are loops.
#include <fuselage/stl.hpp>
#include <iostream>

namespace stl = fuselage::stl;

struct announcing : stl::device_execution_policy<announcing> {};

template <class Iterator, class Function>
Iterator for_each(announcing, Iterator first, Iterator last, Function f) {
  std::cout << "A loop over " << last - first << " items\n";
  return stl::for_each(stl::device, first, last, f);
}

int main() {
  stl::device_vector<int> v(5);
  stl::sequence(announcing(), v.begin(), v.end());
  stl::transform(announcing(), v.begin() + 2, v.end(), v.begin() + 2, stl::negate<int>());
  std::cout << "Sum: " << stl::reduce(announcing(), v.begin(), v.end()) << '\n';
}
