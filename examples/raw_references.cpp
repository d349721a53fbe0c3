// A functor holds iterators, and takes references through them: here it orders each pair of neighbours.
#include <fuselage/stl.hpp>
#include <iostream>

namespace fl = fuselage;
namespace stl = fl::stl;

template <class Iterator>
struct order_pair {
  Iterator items;

  void operator()(auto pair) const {
    auto&& left = stl::raw_reference_cast(*(items + 2 * pair));
    auto&& right = stl::raw_reference_cast(*(items + 2 * pair + 1));
    const auto least = fl::min(left, right);
    right = fl::max(left, right);
    left = least;
  }
};

int main() {
  stl::device_vector<int> v{4, 1, 2, 9, 7, 3};
  stl::for_each_n(stl::counting_iterator<int>(0), v.size() / 2, order_pair<decltype(v.begin())>{v.begin()});
  std::cout << fl::span(v) << '\n';
}
