// The maximum drawdown: the largest fall of a running total from its peak so far.
// Two scans and a reduction become one kernel, which reads the input once and stores nothing.
#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

int main() try {
  const fl::vector<float> returns{2, -3, 1, -2, 5, -1, -2.5, 4};

  const auto wealth = returns | fl::scan(fl::plus);
  const auto peak = wealth | fl::scan(fl::maximum);
  const auto worst = (peak - wealth) | fl::max();

  std::cout << fl::explain(worst) << "The worst fall is " << worst.get() << '\n';
} catch (const fl::error& failure) {
  std::cerr << "drawdown: " << failure.what() << '\n';
  return 1;
}
