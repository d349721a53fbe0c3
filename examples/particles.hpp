// Particles in a square box, which repel those within a distance of 1. A cell list finds them: the particles are sorted
// by the unit cell that they lie in, so those of three neighbouring cells are one range.
#pragma once

#include <array>
#include <cstdint>
#include <fuselage/fuselage.hpp>

namespace fl = fuselage;

using particle = std::array<float, 4>;  ///< Position and velocity: x, y, vx, vy.

constexpr int box_side = 64;
constexpr float time_step = 0.01F;

inline fl::vector<particle> scattered_particles(int count) {
  const auto place = [&](int seed) { return fl::random::uniform<float>(count, seed) * box_side; };
  return fl::zip(place(1), place(2)) | fl::map([](auto x, auto y) {
           return std::array<fl::val<float>, 4>{x, y, 0.0F, 0.0F};
         });
}

inline void move_particles(fl::vector<particle>& all) {
  const auto cell_along = [](auto x) { return fl::min(fl::max(fl::cast<int>(x), 0), box_side - 1); };
  const auto cell_of = [=](const auto& p) {
    return fl::cast<std::uint16_t>(cell_along(p[1]) * box_side + cell_along(p[0]));
  };
  const fl::vector<particle> sorted = all | fl::sort_by(cell_of);
  const fl::vector<int> starts =
      fl::iota<std::uint16_t>(box_side * box_side + 1) | fl::lower_bound(sorted | fl::map(cell_of));

  const auto moved = [=, others = fl::span(sorted), first = fl::span(starts)](auto p) {
    const auto add_force = [&](auto k, auto vx, auto vy) {
      const auto dx = p[0] - others[k][0];
      const auto dy = p[1] - others[k][1];
      const auto push = fl::fmax(1 - dx * dx - dy * dy, 0.0F) * time_step;
      return std::tuple{k + 1, vx + push * dx, vy + push * dy};
    };
    const auto left = fl::max(cell_along(p[0]) - 1, 0);
    const auto right = fl::min(cell_along(p[0]) + 2, box_side);
    for (const int step : {-1, 0, 1}) {
      const auto row = cell_along(p[1]) + step;
      const auto is_inside = row >= 0 && row < box_side;
      const auto start_of = [&](auto column) { return first[fl::select(is_inside, row * box_side + column, 0)]; };
      const auto is_left = [end = start_of(right)](auto k, auto, auto) { return k < end; };
      std::tie(std::ignore, p[2], p[3]) = fl::loop(std::tuple{start_of(left), p[2], p[3]}, is_left, add_force);
    }
    for (const int axis : {0, 1}) {
      auto& speed = p[axis + 2];
      speed = fl::select(p[axis] < 0, fl::abs(speed), fl::select(p[axis] > box_side, -fl::abs(speed), speed));
      p[axis] += speed * time_step;
    }
    return p;
  };
  all = sorted | fl::map(moved);
}
