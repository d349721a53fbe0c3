// Scans, filters, keys and rows.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "bench.hpp"

namespace {

using doubles = std::vector<double>;

/// Whether `items` starts with `expected`, to within `tolerance` times the largest of those.
template <class T>
bool starts_near(const fl::vector<T>& items, const doubles& expected, double tolerance) {
  const std::vector<T> found = fl::span(items).subspan(0, std::ssize(expected)).to_host();
  double largest = 0;
  for (const double item : expected) largest = std::max(largest, std::abs(item));
  return std::equal(found.begin(), found.end(), expected.begin(),
                    [&](double a, double b) { return std::abs(a - b) <= tolerance * largest; });
}

doubles running_sums(doubles items) {
  std::partial_sum(items.begin(), items.end(), items.begin());
  return items;
}

doubles positives_of(const std::vector<float>& items) {
  doubles kept;
  std::copy_if(items.begin(), items.end(), std::back_inserter(kept), [](float v) { return v > 0; });
  return kept;
}

struct runs {
  doubles keys, totals, running;
};

runs runs_of(const workload& data) {
  const std::vector<int> keys = data.keys.to_host();
  runs found;
  found.running.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || keys[i] != keys[i - 1]) {
      found.keys.push_back(keys[i]);
      found.totals.push_back(0);
    }
    found.running.push_back(found.totals.back() += data.host_x[i]);
  }
  return found;
}

bool is_drawdown(double found, const std::vector<float>& returns) {
  double wealth = 0;
  double peak = -INFINITY;
  double worst = 0;
  for (const float item : returns) {
    peak = std::max(peak, wealth += item);
    worst = std::max(worst, peak - wealth);
  }
  return std::abs(found / worst - 1) < 1e-4;
}

struct results {
  fl::scalar<float> value;
  fl::scalar<std::int64_t> count;
};

}  // namespace

row softmax_row(workload& data, int width) {
  const auto softmax = [](auto row) {
    const auto e = fl::exp(row - (row | fl::max()));
    return e / (e | fl::sum());
  };
  const auto is_right = [&data, width] {
    // The host's exp would take too long on all rows, so it checks some from each end.
    const std::int64_t checked = std::min<std::int64_t>(data.x.size(), ((1 << 20) / width + 1) * width);
    for (const std::int64_t first : {std::int64_t{0}, data.x.size() - checked}) {
      doubles expected(checked);
      std::transform(&data.host_x[first], &data.host_x[first] + checked, expected.begin(),
                     [](double v) { return std::exp(v); });
      for (auto row = expected.begin(); row != expected.end(); row += width) {
        std::transform(row, row + width, row,
                       [total = std::accumulate(row, row + width, 0.0)](double v) { return v / total; });
      }
      if (!starts_near<float>(fl::span(data.out).subspan(first, checked), expected, 1e-4)) return false;
    }
    return true;
  };
  return {"softmax", 8, [=, &data] { data.out = data.x | fl::per_row(width, softmax); }, is_right};
}

std::vector<row> scan_rows(workload& data) {
  const auto to = std::make_shared<results>();
  const auto positives = fl::filter([](auto v) { return v > 0; });
  const auto squares = fl::map([](auto v) { return v * v; });
  const auto totals = fl::map([](auto, auto total) { return total; });
  const auto holds = [to](const auto& items, const doubles& expected, double tolerance) {
    return to->count.get() == std::ssize(expected) && starts_near(items, expected, tolerance);
  };
  const auto drawdown = [=, &data] {
    const auto wealth = data.x | fl::scan(fl::plus);
    to->value = ((wealth | fl::scan(fl::maximum)) - wealth) | fl::max();
  };
  const auto filter_scan_is_right = [=, &data] {
    doubles expected = positives_of(data.host_x);
    for (double& item : expected) item *= item;
    return holds(data.out, running_sums(std::move(expected)), 1e-4);
  };
  return {
      {"scan", 8, [&] { data.out = data.x | fl::scan(fl::plus); },
       [&] {
         return starts_near(data.out, running_sums({data.host_x.begin(), data.host_x.end()}), 1e-4);
       }},
      {"copy_if", 6, [=, &data] { to->count = data.x | positives | fl::store_prefix(data.out); },
       [=, &data] { return holds(data.out, positives_of(data.host_x), 0); }},
      {"filter_scan", 6,
       [=, &data] { to->count = data.x | positives | squares | fl::scan(fl::plus) | fl::store_prefix(data.out); },
       filter_scan_is_right},
      {"drawdown", 4, drawdown, [=, &data] { return is_drawdown(to->value.get(), data.host_x); }},
      {"unique", 4.25, [=, &data] { to->count = data.keys | fl::unique() | fl::store_prefix(data.heads); },
       [=, &data] { return holds(data.heads, runs_of(data).keys, 0); }},
      {"reduce_by_key", 8.5,
       [=, &data] {
         to->count = data.x | fl::reduce_by_key(data.keys, fl::plus) | fl::store_prefix(data.heads, data.out);
       },
       [=, &data] {
         const runs expected = runs_of(data);
         return holds(data.heads, expected.keys, 0) && holds(data.out, expected.totals, 1e-5);
       }},
      {"best_group", 8,
       [=, &data] { to->value = data.x | fl::reduce_by_key(data.keys, fl::plus) | totals | fl::max(); },
       [=, &data] {
         const doubles expected = runs_of(data).totals;
         return std::abs(to->value.get() / *std::max_element(expected.begin(), expected.end()) - 1) < 1e-5;
       }},
      {"scan_by_key", 12, [&] { data.out = data.x | fl::scan_by_key(data.keys, fl::plus); },
       [&] { return starts_near(data.out, runs_of(data).running, 1e-5); }},
      softmax_row(data, softmax_width),
  };
}
