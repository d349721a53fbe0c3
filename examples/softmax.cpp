// Softmax over each row of a matrix. A row's maximum and sum are found and used without leaving the kernel.
#include <fuselage/fuselage.hpp>
#include <iomanip>
#include <iostream>

namespace fl = fuselage;

int main() try {
  constexpr int width = 3;
  const fl::vector<float> scores{1, 2, 3, 1000, 1000, 1000};

  const auto shares = scores | fl::per_row(width, [](auto row) {
                        const auto e = fl::exp(row - (row | fl::max()));  // The shift keeps exp from overflowing.
                        return e / (e | fl::sum());
                      });

  std::cout << fl::explain(shares) << std::fixed << std::setprecision(3);
  int printed = 0;
  for (const float share : fl::eval(shares).to_host()) std::cout << share << (++printed % width == 0 ? '\n' : ' ');
} catch (const fl::error& failure) {
  std::cerr << "softmax: " << failure.what() << '\n';
  return 1;
}
