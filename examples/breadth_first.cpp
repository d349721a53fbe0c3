// Breadth-first search as one recorded program. Only the device knows how long each frontier is, and when none is left.
#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

int main() try {
  // A directed graph in compressed rows: vertex v leads to 2v, 3v + 1 and v + 1, modulo their number.
  constexpr int vertices = 100'003;
  const fl::vector<int> offsets = fl::iota<int>(vertices + 1) * 3;
  const fl::vector<int> targets = fl::iota<int>(std::int64_t{3} * vertices) | fl::map([=](auto edge) {
                                    const auto factor = edge % 3 + 1;
                                    return (edge / 3 * factor + factor % 2) % vertices;
                                  });

  constexpr int unreached = vertices;
  fl::vector<int> depths(vertices);
  fl::scalar<int> source;
  const fl::program search = fl::record([&] {
    const auto all = fl::iota<int>(vertices);
    fl::scalar<int> depth = 0;
    depths = fl::select(all == source, 0, unreached);
    fl::vector<int> frontier = fl::full(1, source);

    const auto visit = [&, first = fl::span(offsets), to = fl::span(targets), best = fl::span(depths)](auto v) {
      const auto follow = [&](auto edge) { return fl::atomic_min(best[to[edge]], depth.value()), edge + 1; };
      fl::loop(
          first[v], [&](auto edge) { return edge < first[v + 1]; }, follow);
    };
    fl::repeat_while([&] { return (frontier >= 0) | fl::any(); }, /*at_most=*/vertices,
                     [&] {
                       depth += 1;
                       fl::eval(frontier | fl::for_each(visit));
                       frontier = all | fl::filter([&, found = fl::span(depths)](auto v) { return found[v] == depth; });
                     });
  });

  for (const int from : {0, 12'345}) {
    source = from;
    search();
    std::cout << "From " << from << ": " << ((depths != unreached) | fl::sum()) << " vertices, at most "
              << (depths | fl::max()) << " and in all " << (depths | fl::sum()) << " edges away\n";
  }
} catch (const fl::error& failure) {
  std::cerr << "breadth_first: " << failure.what() << '\n';
  return 1;
}
