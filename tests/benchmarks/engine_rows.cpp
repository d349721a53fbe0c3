// Maps and reductions.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "bench.hpp"

namespace {

/// Allows for rounding in proportion to the square root of the count, which is also the size of these sums.
bool sums_to(float total, const std::vector<float>& items) {
  return std::abs(total - std::accumulate(items.begin(), items.end(), 0.0)) < 1e-4 * std::sqrt(items.size());
}

struct results {
  fl::scalar<float> low, high, total, squares;
  fl::scalar<std::int64_t> position;
};

}  // namespace

std::vector<row> engine_rows(workload& data) {
  const auto saxpy = [](auto a, auto b) { return 2.5F * a + b; };
  const auto brighten = [](auto v) { return fl::min(v + 40, 255); };
  const auto chain4 = fl::chain([](auto v) { return v * 2.5F; }, [](auto v) { return v + 1.0F; },
                                [](auto v) { return fl::fmax(v, 0.0F); }, fl::sqrt);
  const fl::span bytes(reinterpret_cast<const std::uint8_t*>(data.x.data()), 4 * data.x.size());
  const fl::span out_bytes(reinterpret_cast<std::uint8_t*>(data.out.data()), 4 * data.x.size());
  const auto to = std::make_shared<results>();
  const std::vector<float>& host = data.host_x;

  const auto stats = [&x = data.x, to] {
    fl::eval(x | fl::min() | fl::store(to->low), x | fl::max() | fl::store(to->high),
             x | fl::sum() | fl::store(to->total), (x * x) | fl::sum() | fl::store(to->squares));
  };
  const auto stats_are_right = [&host, to] {
    const auto [low, high] = std::minmax_element(host.begin(), host.end());
    const double squares = std::inner_product(host.begin(), host.end(), host.begin(), 0.0);
    return to->low.get() == *low && to->high.get() == *high && sums_to(to->total.get(), host) &&
           std::abs(to->squares.get() / squares - 1) < 1e-5;
  };
  return {
      {"saxpy", 12, [=, &data] { data.out = fl::zip(data.x, data.y) | fl::map(saxpy); },
       [=, &data] {
         return each_is(data.out.to_host(), [&](auto i) { return saxpy(data.host_x[i], data.host_y[i]); });
       }},
      {"map_bytes", 8, [=] { fl::eval(bytes | fl::map(brighten) | fl::store(out_bytes)); },
       [=, in = reinterpret_cast<const std::uint8_t*>(host.data())] {
         return each_is(out_bytes.to_host(), [&](auto i) { return std::min(in[i] + 40, 255); });
       }},
      {"chain4", 8, [=, &data] { data.out = data.x | fl::map(chain4); },
       [=, &data] { return each_is(data.out.to_host(), [&](auto i) { return chain4(data.host_x[i]); }); }},
      {"sum", 4, [=, &data] { to->total = data.x | fl::sum(); }, [=, &host] { return sums_to(to->total.get(), host); }},
      {"argmin", 4, [=, &data] { to->position = data.x | fl::argmin(); },
       [=, &host] { return to->position.get() == std::min_element(host.begin(), host.end()) - host.begin(); }},
      {"stats", 4, stats, stats_are_right},
  };
}
