// Solves Poisson's equation as one recorded program. The device decides when it has converged, and the host waits once.
#include "conjugate_gradients.hpp"

#include <iomanip>
#include <iostream>

int main() try {
  constexpr int side = 64;
  conjugate_gradients solver = poisson_solver(side);
  const fl::vector<float> load(std::int64_t{side} * side, 1.0F / (side + 1) / (side + 1));
  fl::scalar<float> tolerance;
  fl::scalar<int> steps;

  const fl::program solve = fl::record([&] {
    solver.start(load);
    const fl::scalar<float> enough = solver.residual * tolerance * tolerance;
    steps = 0;
    fl::repeat_while([&] { return solver.residual > enough; }, /*at_most=*/1000,
                     [&] {
                       solver.step();
                       steps += 1;
                     });
  });

  for (const float wanted : {1e-1F, 1e-4F}) {
    tolerance = wanted;
    solve();
    std::cout << "To " << wanted << ": " << steps << " steps, and the centre is at " << std::setprecision(3)
              << (solver.x | fl::max()) << '\n';
  }
} catch (const fl::error& failure) {
  std::cerr << "conjugate_gradients: " << failure.what() << '\n';
  return 1;
}
