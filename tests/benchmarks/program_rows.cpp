// Thrust's calls inside `fl::fuse`, and recorded programs.
#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "bench.hpp"
#include "examples/conjugate_gradients.hpp"
#include "examples/particles.hpp"
#include "program_peers.hpp"

namespace {

template <class A, class B>
bool differ_little(const A& a, const B& b, float fraction) {
  return ((fl::abs(a - b) | fl::max()) <= fraction * (fl::abs(a) | fl::max())).get();
}

void print_fused_rows(int size, const row_printer& printer) {
  workload data(size);
  const peers thrust = plain_peers(data.raw());
  peers fused = fused_calls(data.raw());
  fused["linked"] = [calls = unchanged_calls(data.raw()).at("chain4")] { fl::fuse(calls); };
  for (const auto& [name, bytes] :
       {std::pair<std::string, int>{"chain4", 8}, {"linked", 8}, {"drawdown", 4}, {"softmax", 8}}) {
    const std::string own = name == "linked" ? "chain4" : name;
    const auto is_right = [&] {
      const fl::vector<float> ours = data.out;
      thrust.at(own)();
      if (own != "drawdown") return differ_little(data.out, ours, 1e-4F);
      const float theirs = std::get<float>(data.answers.back());
      return std::abs(std::get<float>(data.answers.end()[-2]) - theirs) <= 1e-3F * theirs;
    };
    printer.print({"fused_" + name, static_cast<double>(bytes), fused.at(name), is_right}, size, thrust.at(own), {});
  }
}

/// Both solve for the same random right-hand side.
struct two_solvers {
  explicit two_solvers(int side) : ours(poisson_solver(side)) {}

  conjugate_gradients ours;
  int rows = static_cast<int>(ours.x.size());
  fl::vector<float> b = random_floats(rows, 1);
  fl::vector<float> their_x = fl::vector<float>(rows);
  solver_peer theirs = library_solver(
      {rows, static_cast<int>(ours.columns.size()), ours.offsets.data(), ours.columns.data(), ours.values.data()},
      their_x.data());
};

void print_step(const row_printer& printer) {
  two_solvers both(4096);
  both.ours.start(both.b);
  both.theirs.start(both.b.data());
  const fl::program step = fl::record([&] { both.ours.step(); });
  const auto is_right = [&] {
    step(), step();
    for (int k = 0; k < 3; ++k) both.theirs.step();
    return differ_little(both.their_x, both.ours.x, 1e-3F);
  };
  // The matrix, and nine passes over a vector.
  printer.print({"cg_step", 88, step, is_right}, both.rows, {}, both.theirs.step);
}

void print_solve() {
  constexpr float tolerance = 1e-10F;
  constexpr int most_steps = 10'000;
  two_solvers both(256);
  conjugate_gradients& ours = both.ours;
  fl::scalar<int> steps;
  const fl::program solve = fl::record([&] {
    ours.start(both.b);
    const fl::scalar<float> enough = ours.residual * tolerance;
    steps = 0;
    fl::repeat_while([&] { return ours.residual > enough; }, most_steps, [&] { ours.step(), steps += 1; });
  });
  int their_steps = 0;
  const auto host_loop = [&] {
    both.theirs.start(both.b.data());
    const float enough = both.theirs.residual() * tolerance;
    for (their_steps = 0; their_steps < most_steps && both.theirs.residual() > enough; ++their_steps)
      both.theirs.step();
  };

  const std::int64_t before = fl::counters().waits;
  solve();
  const int our_steps = steps.get();
  const std::int64_t waits = fl::counters().waits - before;
  host_loop();
  if (!differ_little(both.their_x, ours.x, 1e-3F)) throw std::runtime_error("cg_solve gave a wrong result");
  const auto us = medians_of({host_loop, solve}, [](const action& run) { return wall_microseconds(1, run); });
  fmt::print("{:<16} host loop {:7.3f} for {} steps  fuselage {:7.3f} ms for {}, with {} wait  {:5.2f}x\n", "cg_solve",
             us[0] / 1000, their_steps, us[1] / 1000, our_steps, waits, us[0] / us[1]);
}

void print_particles() {
  constexpr int count = 16'384;
  fl::vector<particle> ours = scattered_particles(count);
  fl::vector<particle> theirs = ours;
  const fl::program step = fl::record([&] { move_particles(ours); });
  const action by_hand = particle_peer(theirs.data()->data(), count, box_side, time_step);
  step(), by_hand();
  const auto speed = fl::map([](const auto& p) { return p[2] + 2 * p[3]; });
  if (!differ_little(theirs | speed, ours | speed, 1e-4F)) throw std::runtime_error("particles gave a wrong result");
  const auto us = medians_of({by_hand, step}, [](const action& run) { return wall_microseconds(100, run); });
  fmt::print("{:<16} by hand {:7.2f}  fuselage {:7.2f} us  {:5.2f}x\n", "particles", us[0], us[1], us[0] / us[1]);
}

}  // namespace

void print_program_rows(int size, const row_printer& printer) {
  print_fused_rows(size, printer);
  if (printer.is_wanted("cg_step")) print_step(printer);
  if (printer.is_wanted("cg_solve")) print_solve();
  if (printer.is_wanted("particles")) print_particles();
}
