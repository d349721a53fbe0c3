// Usage: mpirun -n RANKS sharded_heat. Heat spreads from a ball through an insulated cube. Each rank holds a slab of
// it, and is sent the planes beside that in each step.
#include <fuselage/fuselage.hpp>
#include <fuselage/mpi.hpp>
#include <iostream>
#include <utility>

namespace fl = fuselage;

constexpr int side = 64;

int main() try {
  const fl::mpi::communicator world(MPI_COMM_WORLD);
  const auto ball = fl::indices(fl::shape{side, side, side}) | fl::map([](auto... index) {
                      return fl::cast<float>((((index - side / 2) * (index - side / 2)) + ...) < 100);
                    });
  fl::tensor<float, 3> now = fl::mpi::distribute(world, ball);
  fl::tensor<float, 3> next = now;

  // Every rank evaluates, though only one prints.
  const auto report = [&](const char* when) {
    const auto [heat, most] = fl::eval(fl::round(now | fl::sum()), now | fl::max());
    if (world.rank() == 0) std::cout << "Heat " << when << ": " << heat << ", at most " << most << " in a cell\n";
  };
  report("before");

  using fl::offset;
  const auto step = fl::stencil(fl::edge::clamp, offset{0, 0, 0}, offset{0, 0, -1}, offset{0, 0, 1}, offset{0, -1, 0},
                                offset{0, 1, 0}, offset{-1, 0, 0}, offset{1, 0, 0}) |
                    fl::map([](auto own, auto... beside) { return own + 0.125F * ((beside + ...) - 6 * own); });
  if (world.rank() == 0) std::cout << fl::explain(now | step);
  for (int time = 0; time < 200; ++time) {
    next = now | step;
    std::swap(now, next);
  }
  report("after");
} catch (const fl::error& failure) {
  std::cerr << "sharded_heat: " << failure.what() << '\n';
  return 1;
}
