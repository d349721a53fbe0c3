// A pipeline, its plan, the CUDA kernel that it becomes, and its result.
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <string>

namespace fl = fuselage;

// Runs a pipeline's code, and keeps its text to show.
#define SHOWN(...) std::pair(#__VA_ARGS__, __VA_ARGS__)

int main() try {
  // The area of the unit circle, from the heights of a million strips.
  constexpr int strips = 1'000'000;
  const fl::vector<double> x = (fl::iota(strips) + 0.5) / strips;
  const auto [text, area] = SHOWN((x | fl::map([](auto v) { return fl::sqrt(1 - v * v); }) | fl::sum()) * 4 / strips);

  const fl::plan plan = fl::explain(area);
  const std::string source = plan.kernels()[0].cuda_source();
  std::cout << "== The pipeline\n" << text << "\n\n";
  std::cout << "== Its plan\n" << plan << '\n';
  std::cout << "== Its CUDA source, less the library's parts\n" << source.substr(source.rfind("extern")) << '\n';
  std::cout << "== Its result, on " << x.where().name() << '\n' << area.get() << '\n';
} catch (const fl::error& failure) {
  std::cerr << "demo: " << failure.what() << '\n';
  return 1;
}
