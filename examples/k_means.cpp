// Lloyd's k-means on points in the plane. Each step is written as it would be in NumPy, by broadcasting.
#include <fuselage/fuselage.hpp>
#include <iomanip>
#include <iostream>

namespace fl = fuselage;

constexpr int clusters = 3;
constexpr int points_in_each = 10'000;

int main() try {
  const fl::tensor<float, 2> sources(fl::shape{clusters, 2}, {-4, 1, 2, 5, 3, -3});
  const auto noise = fl::random::normal<float>(points_in_each * sources.size(), /*seed=*/1) |
                     fl::reshape(fl::shape{points_in_each, clusters, 2});
  const fl::tensor<float, 2> points = (sources + noise) | fl::reshape(fl::shape{points_in_each * clusters, 2});

  fl::tensor<float, 2> centres = points | fl::along(0, fl::slice(0, clusters));
  for (int step = 0; step < 10; ++step) {
    const auto offsets = (points | fl::new_axis(1)) - centres;  // point, centre, coordinate
    const fl::vector<int> nearest = (offsets * offsets) | fl::along(2, fl::sum()) | fl::along(1, fl::argmin());

    const auto belongs = (nearest | fl::new_axis(1)) == fl::iota<int>(clusters);  // point, centre
    const auto totals = ((belongs | fl::new_axis(2)) * (points | fl::new_axis(1))) | fl::along(0, fl::sum());
    const auto members = belongs | fl::along(0, fl::sum()) | fl::new_axis(1);
    centres = fl::select(members > 0, totals / members, centres);
  }
  std::cout << "Centres: " << std::fixed << std::setprecision(1) << centres << '\n';
} catch (const fl::error& failure) {
  std::cerr << "k_means: " << failure.what() << '\n';
  return 1;
}
