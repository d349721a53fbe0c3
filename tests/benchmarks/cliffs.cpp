// Random pipelines, each as it is written and with every stage evaluated into a vector. Fusing should never be slower.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <optional>
#include <random>
#include <stdexcept>
#include <thread>

#include "bench.hpp"

namespace {

constexpr int pipeline_count = 160;
constexpr int input_items = (1 << 25) + 12;

/// Items are unsigned, so that both forms give the same bits.
using sequence = fl::expr<unsigned>;

/// What a stage is given beside its input.
struct context {
  std::int64_t size;               ///< Of the input.
  sequence earlier;                ///< The earliest value in the pipeline that has these positions.
  fl::span<const unsigned> noise;  ///< Random numbers, at least as many.
};

struct stage_kind {
  const char* name;
  sequence (*apply)(const sequence& x, const context& with);
  bool keeps_positions = true;
};

template <class Pipeline>
sequence on_rows(const sequence& x, const context& with, std::int64_t width, const Pipeline& each) {
  return x | fl::slice(0, with.size / width * width) | fl::per_row(width, each);
}

std::vector<stage_kind> stage_menu() {
  using in = const sequence&;
  using also = const context&;
  static constexpr auto total = [](auto... each) { return (each + ...); };
  static constexpr auto is_common = [](auto v) { return v * 0x9e3779b1U < 0xc0000000U; };
  return {
      {"light", [](in x, also) -> sequence { return x * 3U + 1U; }},
      {"heavy",
       [](in x, also) -> sequence {
         return x + fl::bit_cast<unsigned>(fl::sin(fl::exp(fl::cast<float>(x) * 0x1p-32F)));
       }},
      {"divide", [](in x, also with) -> sequence { return x + x / ((with.earlier >> 20) + 1U); }},
      {"zip", [](in x, also with) -> sequence { return x ^ (with.earlier >> 1); }},
      {"centre", [](in x, also) -> sequence { return x - (x | fl::reduce(0U, fl::plus)); }},
      {"scan", [](in x, also) -> sequence { return x | fl::scan(fl::plus); }},
      {"scan_by_key", [](in x, also) -> sequence { return x | fl::scan_by_key(x >> 31, fl::plus); }},
      {"reverse", [](in x, also) -> sequence { return x | fl::reverse(); }},
      {"stencil",
       [](in x, also) -> sequence { return x | fl::stencil(fl::edge::clamp, -2, -1, 0, 1, 2) | fl::map(total); }},
      {"gather_near", [](in x, also with) -> sequence { return x | fl::gather(fl::iota(with.size) / 2); }},
      {"gather_far",
       [](in x, also with) -> sequence {
         return x | fl::gather(with.noise.subspan(0, with.size) % static_cast<unsigned>(with.size));
       }},
      {"sort", [](in x, also) -> sequence { return x | fl::sort(); }},
      {"filter", [](in x, also) -> sequence { return x | fl::filter(is_common); }, false},
      {"unique", [](in x, also) -> sequence { return x | fl::unique(); }, false},
      {"adjacent", [](in x, also) -> sequence { return x | fl::adjacent(fl::bit_xor); }, false},
      {"reduce_by_key",
       [](in x, also) -> sequence {
         return x | fl::reduce_by_key(x * 0x9e3779b1U >> 30, fl::plus) | fl::map([](auto, auto sum) { return sum; });
       },
       false},
      {"slice", [](in x, also with) -> sequence { return x | fl::slice(1, with.size); }, false},
      {"stride", [](in x, also with) -> sequence { return x | fl::slice(0, with.size, 2); }, false},
      {"concat", [](in x, also with) -> sequence { return fl::concat(x, with.noise.subspan(0, 1 << 20)); }, false},
      {"stencil_2d",
       [](in x, also with) -> sequence {
         constexpr std::int64_t width = 4096;
         const fl::shape grid{with.size / width, width};
         return x | fl::slice(0, with.size / width * width) |
                fl::stencil(grid, fl::edge::clamp, fl::offset{-1, 0}, fl::offset{0, -1}, fl::offset{0, 0},
                            fl::offset{0, 1}, fl::offset{1, 0}) |
                fl::map(total);
       },
       false},
      {"row_centre",
       [](in x, also with) { return on_rows(x, with, 1024, [](auto row) { return row - (row | fl::max()); }); }, false},
      {"row_scan",
       [](in x, also with) { return on_rows(x, with, 100, [](auto row) { return row | fl::scan(fl::plus); }); },
       false}};
}

class random_pipeline {
 public:
  /// Runs both forms, and compares them.
  random_pipeline(unsigned seed, const sequence& input, const fl::span<const unsigned>& noise)
      : input_(input), noise_(noise) {
    const std::vector<stage_kind> menu = stage_menu();
    std::mt19937 bits(seed);
    for (std::size_t count = 2 + bits() % 5; stages_.size() < count;) {
      sizes_.push_back(run(true).size());
      stages_.push_back(menu[bits() % menu.size()]);
      name_ += fmt::format("{}{}", name_.empty() ? "" : " | ", stages_.back().name);
    }
    if (!((run(false) == run(true)) | fl::all()).get()) throw std::runtime_error(name_ + " is wrong");
  }

  fl::vector<unsigned> run(bool is_staged) const {
    sequence x = input_;
    sequence earlier = x;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      x = stages_[k].apply(x, {sizes_[k], earlier, noise_});
      if (is_staged && k + 1 < stages_.size()) x = fl::eval(x);
      if (!stages_[k].keeps_positions) earlier = x;
    }
    return x;
  }

  const std::string& name() const { return name_; }

 private:
  sequence input_;
  fl::span<const unsigned> noise_;
  std::vector<stage_kind> stages_;
  std::vector<std::int64_t> sizes_;  ///< Of each stage's input.
  std::string name_;
};

}  // namespace

void print_cliffs() {
  const fl::vector<unsigned> input = random_bits(input_items, 1);
  const fl::vector<unsigned> noise = random_bits(2 * input_items, 2);

  // Most of the time goes in compiling, which threads can share.
  std::vector<std::optional<random_pipeline>> pipelines(pipeline_count);
  std::atomic<int> next = 0;
  std::vector<std::future<void>> workers(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (int seed = 0; (seed = next++) < pipeline_count;) pipelines[seed].emplace(seed, input, noise);
    });
  }
  for (std::future<void>& worker : workers) worker.get();

  std::vector<std::pair<double, std::string>> lines;
  double log_sum = 0;
  for (const std::optional<random_pipeline>& each : pipelines) {
    const random_pipeline& pipeline = each.value();
    const auto ms = medians_of({[&] { pipeline.run(true); }, [&] { pipeline.run(false); }}, time_once);
    lines.emplace_back(ms[0] / ms[1],
                       fmt::format("staged {:7.3f}  fuselage {:7.3f} ms  {}", ms[0], ms[1], pipeline.name()));
    log_sum += std::log(ms[0] / ms[1]);
  }
  std::ranges::sort(lines);
  fmt::print("\nRandom pipelines of {} items, the worst first\n", input_items);
  for (const auto& [ratio, text] : lines) fmt::print("{:5.2f}x  {}\n", ratio, text);
  fmt::print("Geometric mean of these {} pipelines: {:.2f}x\n", pipeline_count, std::exp(log_sum / pipeline_count));
}
