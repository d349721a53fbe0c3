// Layer normalisation over the last axis. A row's mean and variance are found and used without leaving the kernel.
#include <fuselage/fuselage.hpp>
#include <iomanip>
#include <iostream>

namespace fl = fuselage;

constexpr int features = 4;

int main() try {
  const fl::tensor<float, 2> batch(fl::shape{2, features}, {1, 2, 3, 4, 10, 10, 30, 30});
  const fl::vector<float> weight{1, 1, 2, 2};
  const fl::vector<float> bias{0, 0, 0, 1};

  const auto normalised = batch | fl::along(-1, [](auto row) {
                            const auto centred = row - (row | fl::sum()) / features;
                            return centred / fl::sqrt(((centred * centred) | fl::sum()) / features + 1e-5F);
                          });
  const auto result = normalised * weight + bias;

  std::cout << fl::explain(result) << std::fixed << std::setprecision(2) << result << '\n';
} catch (const fl::error& failure) {
  std::cerr << "layer_norm: " << failure.what() << '\n';
  return 1;
}
