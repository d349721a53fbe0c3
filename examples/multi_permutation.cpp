// A stencil by iterator: the second difference of the squares, on a ring. Each item is a tuple of three neighbours.
#include <fuselage/stl.hpp>
#include <iostream>

namespace fl = fuselage;
namespace stl = fl::stl;

int main() {
  constexpr int size = 8;
  stl::device_vector<int> squares(size);
  stl::tabulate(squares.begin(), squares.end(), stl::square<int>());

  const auto places = stl::make_transform_iterator(stl::counting_iterator<int>(0), [=](auto i) {
    return stl::make_tuple((i + size - 1) % size, i, (i + 1) % size);
  });
  const auto taps = stl::make_multi_permutation_iterator(squares.begin(), places);

  stl::device_vector<int> curvature(size);
  stl::transform(taps, taps + size, curvature.begin(),
                 stl::make_zip_function([](auto left, auto centre, auto right) { return left - 2 * centre + right; }));
  std::cout << fl::span(curvature) << '\n';
}
