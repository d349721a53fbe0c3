// Usage: wave [PICTURE]. A pulse spreads through a periodic cube, and the plane through its centre is drawn.
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <utility>

#include "picture.hpp"

namespace fl = fuselage;

constexpr int side = 96;
constexpr int steps = 60;
constexpr float speed = 0.5F;  // In cells a step. Above 1 / sqrt(3), the scheme is unstable.

int main(int count, char** words) try {
  const auto radius = fl::indices(fl::shape{side, side, side}) | fl::map([](auto... index) {
                        return fl::sqrt(fl::cast<float>((((index - side / 2) * (index - side / 2)) + ...)));
                      });
  fl::tensor<float, 3> now = fl::exp(-radius * radius / 16);
  fl::tensor<float, 3> before = now;

  using fl::offset;
  const auto laplacian = fl::stencil(fl::edge::wrap, offset{0, 0, 0}, offset{0, 0, -1}, offset{0, 0, 1},
                                     offset{0, -1, 0}, offset{0, 1, 0}, offset{-1, 0, 0}, offset{1, 0, 0}) |
                         fl::map([](auto own, auto... beside) { return (beside + ...) - 6 * own; });
  for (int time = 0; time < steps; ++time) {
    before = 2 * now - before + speed * speed * (now | laplacian);
    std::swap(now, before);
  }

  const auto energy = now * now;
  std::cout << "The front is " << fl::round(((energy * radius) | fl::sum()) / (energy | fl::sum())) << " cells out\n";
  const auto plane = fl::abs(now) | fl::along(0, fl::slice(side / 2, side / 2 + 1));
  save_picture(count > 1 ? words[1] : "wave.ppm", side, (plane / (plane | fl::max())) | fl::flatten());
} catch (const std::exception& failure) {
  std::cerr << "wave: " << failure.what() << '\n';
  return 1;
}
