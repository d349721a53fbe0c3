// A European call by Monte Carlo, beside the closed form of Black and Scholes. No path is ever stored.
#include <cmath>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <numbers>

namespace fl = fuselage;

int main() try {
  constexpr float spot = 100;
  constexpr float strike = 105;
  constexpr float rate = 0.05F;
  constexpr float volatility = 0.2F;
  constexpr float years = 1;
  constexpr int paths = 1 << 24;
  const float spread = volatility * std::sqrt(years);
  const float drift = rate * years - spread * spread / 2;
  const float discount = std::exp(-rate * years);

  const auto final_price = spot * fl::exp(drift + spread * fl::random::normal<float>(paths, /*seed=*/1));
  const auto payoff = discount * fl::fmax(final_price - strike, 0.0F);
  const auto [total, squares] = fl::eval(fl::fast_math, payoff | fl::sum(), (payoff * payoff) | fl::sum());
  const double estimate = total.get() / paths;
  const double error = std::sqrt((squares.get() / paths - estimate * estimate) / paths);

  const auto below = [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; };
  const double distance = (std::log(spot / strike) + drift) / spread;
  const double exact = spot * below(distance + spread) - strike * discount * below(distance);

  std::cout << fl::explain(payoff | fl::sum()) << "Monte Carlo: " << estimate << " +- " << error
            << "\nClosed form: " << exact << '\n';
  return std::abs(estimate - exact) < 4 * error ? 0 : 1;
} catch (const fl::error& failure) {
  std::cerr << "option_pricing: " << failure.what() << '\n';
  return 1;
}
