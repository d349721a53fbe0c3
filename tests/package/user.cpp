#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

int main() {
  const fl::vector<int> x{1, 2, 3};
  const auto squares = (x * x) | fl::sum();
  std::cout << squares.get() << '\n';
  return fl::explain(squares).kernels()[0].cuda_source().empty() ? 1 : 0;
}
