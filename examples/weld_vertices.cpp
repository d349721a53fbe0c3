// Turns triangles that each hold their own corners into one list of vertices, and indices into it.
#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

struct vertex {
  float x, y;
};
FUSELAGE_STRUCT(vertex, x, y);

int main() try {
  // A strip of three triangles.
  const fl::vector<vertex> corners{{0, 0}, {1, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 1}, {1, 0}, {2, 0}, {1, 1}};

  const auto vertices = corners | fl::sort() | fl::unique();
  const auto [welded, indices] = fl::eval(vertices, corners | fl::lower_bound(vertices));

  std::cout << "Vertices:";
  for (const vertex& each : welded.to_host()) std::cout << " (" << each.x << ", " << each.y << ')';
  std::cout << "\nIndices: " << indices << '\n';
} catch (const fl::error& failure) {
  std::cerr << "weld_vertices: " << failure.what() << '\n';
  return 1;
}
