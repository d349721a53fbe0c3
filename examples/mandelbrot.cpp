// Usage: mandelbrot [PICTURE]. An ordinary C++ loop over complex numbers, fused with the traced code around it.
#include <fuselage/fuselage.hpp>
#include <iostream>

#include "picture.hpp"

namespace fl = fuselage;

FUSELAGE_FUNCTOR(
    escape_time, int limit; int operator()(fl::complex<float> c) const {
      int steps = 0;
      for (fl::complex<float> z; steps < limit && fl::norm(z) <= 4; ++steps) z = z * z + c;
      return steps;
    });

constexpr int width = 768;
constexpr int height = 640;
constexpr float pixel = 1.0F / 256;
constexpr int limit = 500;

int main(int count, char** words) try {
  const auto point = [](auto i) { return fl::complex(i % width * pixel - 2.25F, i / width * pixel - 1.25F); };
  const auto times = fl::iota<int>(width * height) | fl::map(fl::chain(point, escape_time{limit}));

  const auto [steps, inside] = fl::eval(times, (times == limit) | fl::sum());
  std::cout << "The set's area is about " << static_cast<float>(inside.get()) * pixel * pixel << '\n';
  save_picture(count > 1 ? words[1] : "mandelbrot.ppm", width, fl::sqrt(steps % limit / 64.0F));
} catch (const std::exception& failure) {
  std::cerr << "mandelbrot: " << failure.what() << '\n';
  return 1;
}
