// An exponentially weighted mean: mean[i] = keep * mean[i - 1] + (1 - keep) * x[i].
// Each step is a map m -> a * m + b. Composing such maps is associative, so a scan runs the recurrence in parallel.
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <tuple>

namespace fl = fuselage;

int main() try {
  const fl::vector<double> prices{8, 16, 16, 0, 4};
  const double keep = 0.75;

  const auto step = [keep](auto i, auto price) {
    const auto a = fl::select(i == 0, 0.0, keep);  // The first mean is the first price.
    return std::tuple{a, (1 - a) * price};
  };
  const auto then = [](auto f, auto g) {
    const auto [fa, fb] = f;
    const auto [ga, gb] = g;
    return std::tuple{fa * ga, fb * ga + gb};
  };
  const auto means =
      prices | fl::enumerate() | fl::map(step) | fl::scan(then) | fl::map([](auto, auto b) { return b; });

  std::cout << fl::explain(means) << "Means:";
  for (const double mean : fl::eval(means).to_host()) std::cout << ' ' << mean;
  std::cout << '\n';
} catch (const fl::error& failure) {
  std::cerr << "weighted_mean: " << failure.what() << '\n';
  return 1;
}
