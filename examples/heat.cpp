// Usage: heat [PICTURE]. Heat spreads from a cross through an insulated plate, one five-point stencil a step.
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <utility>

#include "picture.hpp"

namespace fl = fuselage;

constexpr int side = 256;

int main(int count, char** words) try {
  fl::vector<float> plate = fl::iota<int>(side * side) | fl::map([](auto i) {
                              const auto x = fl::abs(2 * (i % side) + 1 - side);
                              const auto y = fl::abs(2 * (i / side) + 1 - side);
                              return fl::min(x, y) < 32 && fl::max(x, y) < 160;
                            });
  std::cout << "Heat before: " << (plate | fl::sum()) << '\n';

  // A clamped edge gives a cell itself as its missing neighbour, so no heat crosses it.
  using fl::offset;
  const auto step = fl::stencil(fl::shape{side, side}, fl::edge::clamp, offset{0, 0}, offset{0, -1}, offset{0, 1},
                                offset{-1, 0}, offset{1, 0}) |
                    fl::map([](auto own, auto left, auto right, auto up, auto down) {
                      return own + 0.2F * (left + right + up + down - 4 * own);
                    });
  fl::vector<float> next(plate.size());
  for (int time = 0; time < 500; ++time) {
    next = plate | step;
    std::swap(plate, next);
  }

  std::cout << "Heat after: " << fl::round(plate | fl::sum()) << ", at most " << (plate | fl::max()) << " in a cell\n";
  save_picture(count > 1 ? words[1] : "heat.ppm", side, plate);
} catch (const std::exception& failure) {
  std::cerr << "heat: " << failure.what() << '\n';
  return 1;
}
