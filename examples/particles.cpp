// A step of a particle simulation is a sort, a search and a map. Recorded, it is one launch of a CUDA graph.
#include "particles.hpp"

#include <iomanip>
#include <iostream>

int main() try {
  fl::vector<particle> all = scattered_particles(16'384);
  const fl::program step = fl::record([&] { move_particles(all); });
  std::cout << fl::explain(step);

  const auto speeds = all | fl::map([](const auto& p) { return fl::hypot(p[2], p[3]); });
  for (int done = 1; done <= 200; ++done) {
    step();
    if (done % 100 != 0) continue;
    std::cout << "After " << done << " steps the mean speed is " << std::setprecision(2) << (speeds | fl::mean())
              << '\n';
  }
} catch (const fl::error& failure) {
  std::cerr << "particles: " << failure.what() << '\n';
  return 1;
}
