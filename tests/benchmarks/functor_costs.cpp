// What functors cost: chains and stencils beside their nvcc forms, and source functors beside their traced twins.
#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "bench.hpp"
#include "functor_peers.hpp"

FUSELAGE_FUNCTOR(
    scaled_and_added, float a; float operator()(float x, float y) const { return a * x + y; });

namespace {

using make_effect = std::function<fl::effect()>;

/// Both must leave the same in `out`, up to the rounding that contraction changes.
void require_same(const std::string& name, workload& data, const action& first, const action& second) {
  data.out = fl::full(data.out.size(), 0.0F);
  first();
  data.spare = data.out;
  data.out = fl::full(data.out.size(), 0.0F);
  second();
  if (!((fl::abs(data.out - data.spare) <= 1e-4F * (1.0F + fl::abs(data.spare))) | fl::all()).get())
    throw std::runtime_error(name + " gave a wrong result");
}

action evaluating(const make_effect& work) {
  return [=] { fl::eval(work()); };
}

void print_cost(const std::string& name, const measured_kernel& peer, const make_effect& work) {
  const fl::planned_kernel ours = fl::explain(work()).kernels().at(0);
  const fl::kernel_resources used = ours.resources();
  const auto ms = medians_of({peer.run, evaluating(work)}, time_once);
  fmt::print("| {} | {} | {} | {} | {} | {} | {:.3f} | {:.3f} | {:.2f} |\n", name, peer.argument_bytes,
             ours.argument_bytes(), peer.registers, used.registers, peer.spill_bytes + used.spill_bytes, ms[0], ms[1],
             ms[0] / ms[1]);
}

void print_same_work(const std::string& name, workload& data, const measured_kernel& peer, const make_effect& work) {
  require_same(name, data, peer.run, evaluating(work));
  print_cost(name, peer, work);
}

void print_chain(workload& data) {
  const fl::span out(data.out);
  const auto set = [out](auto thread) { out[thread.index()] = thread.index(); };
  const auto times = [out, k = 0.5F](auto thread) { out[thread.index()] *= k; };
  const auto plus = [out](auto thread) { out[thread.index()] += fl::literal(1); };
  print_same_work("Chain of 9 functors", data, templated_chain(out.data(), out.size(), 0.5F), [=] {
    return fl::kernel_chain({.blocks = out.size() / 256}, set, times, plus, times, plus, times, plus, times, plus);
  });
}

constexpr auto sum_of_taps = [](auto taps) {
  auto total = taps[0];
  for (std::size_t k = 1; k < taps.size(); ++k) total += taps[k];
  return total;
};

void print_stencils(workload& data) {
  const std::int64_t size = data.x.size();
  const fl::shape volume{size / stencil_plane, stencil_row, stencil_row};
  const measured_kernel seven = zipped_stencil7(data.raw());
  print_same_work("7 taps", data, seven, [&] { return stencil7(data); });
  print_cost("7 taps, clamped in 3-D", seven, [&] {
    using to = fl::offset<3>;
    return data.x |
           fl::stencil(volume, fl::edge::clamp, to{0, 0, -1}, to{0, 0, 1}, to{0, -1, 0}, to{0, 1, 0}, to{-1, 0, 0},
                       to{1, 0, 0}, to{}) |
           fl::map(seven_point) | fl::store(data.out);
  });

  std::array<fl::offset<3>, 27> cube;
  std::array<fl::offset<1>, 27> flat;
  for (int k = 0; k < 27; ++k) {
    cube[k] = {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
    flat[k] = (k / 9 - 1) * stencil_plane + (k / 3 % 3 - 1) * stencil_row + k % 3 - 1;
  }
  const std::int64_t margin = flat.back().steps[0];
  const fl::span inner = fl::span(data.out).subspan(margin, size - 2 * margin);
  const measured_kernel all = zipped_stencil27(data.raw());
  print_same_work("27 taps", data, all, [&] {
    return data.x | fl::stencil(fl::shape{size}, fl::edge::valid, flat) | fl::map(sum_of_taps) | fl::store(inner);
  });
  print_cost("27 taps, clamped in 3-D", all, [&] {
    return data.x | fl::stencil(volume, fl::edge::clamp, cube) | fl::map(sum_of_taps) | fl::store(data.out);
  });

  const auto indices = [&](auto i) {
    std::array<fl::val<int>, 27> at;
    for (int k = 0; k < 27; ++k) at[k] = i + fl::literal<int>(margin + flat[k].steps[0]);
    return at;
  };
  print_same_work("27 taps by `multi_gather`", data, all, [&] {
    return data.x | fl::multi_gather(fl::iota<int>(inner.size()) | fl::map(indices)) | fl::map(sum_of_taps) |
           fl::store(inner);
  });
}

/// `with` makes the work of a functor.
template <class With, class Traced, class Source>
void print_twins(const std::string& name, workload& data, const With& with, const Traced& traced,
                 const Source& source) {
  const std::vector<action> both{[&] { fl::eval(with(traced)); }, [&] { fl::eval(with(source)); }};
  require_same(name, data, both[0], both[1]);
  const auto ms = medians_of(both, time_once);
  fmt::print("{:<16} traced {:7.3f}  source {:7.3f} ms  {:5.3f}x\n", name, ms[0], ms[1], ms[0] / ms[1]);
}

void print_source_functors(workload& data) {
  const auto add = FUSELAGE_LAMBDA([](float a, float b) { return a + b; });
  print_twins(
      "map", data, [&](const auto& f) { return fl::zip(data.x, data.y) | fl::map(f) | fl::store(data.out); },
      [a = 2.5F](auto x, auto y) { return a * x + y; }, scaled_and_added{2.5F});
  print_twins(
      "filter", data, [&](const auto& f) { return data.x | fl::filter(f) | fl::store_prefix(data.out); },
      [](auto v) { return v > 0; }, FUSELAGE_LAMBDA([](float v) { return v > 0; }));
  print_twins(
      "scan", data, [&](const auto& f) { return data.x | fl::scan(f) | fl::store(data.out); }, fl::plus, add);
  print_twins(
      "reduce", data,
      [&](const auto& f) {
        return fl::full(1, fl::abs(data.x) | fl::reduce(f)) | fl::store(fl::span(data.out).subspan(0, 1));
      },
      fl::plus, add);
}

void print_option_pricing(workload& data) {
  constexpr std::int64_t paths = std::int64_t{1} << 30;
  constexpr option call{103.0F, 0.2F, 100.0F};
  fl::scalar<float> total;
  const auto payoff = [call](auto z) {
    return fl::fmax(call.forward * fl::exp(call.spread * z) - call.strike, fl::literal(0.0F));
  };
  const std::vector<action> both{
      priced_by_hand(call, paths, 1, data.out.data()), [&] {
        fl::eval(fl::fast_math, fl::random::normal<float>(paths, 1) | fl::map(payoff) | fl::sum() | fl::store(total));
      }};
  const auto ms = medians_of(both, time_once);
  if (!(std::abs(total.get() / data.out[0] - 1) < 1e-4)) throw std::runtime_error("option pricing gave a wrong result");
  fmt::print("{:<16} by hand {:6.3f}  fuselage {:5.3f} ms  {:5.3f}x\n", "option pricing", ms[0], ms[1], ms[0] / ms[1]);
}

}  // namespace

void print_functor_costs() {
  workload data(1 << 28);
  fmt::print(
      "\n| Work | Peer's bytes | Ours | Peer's registers | Ours | Spills | Peer's time | Ours | Ratio "
      "|\n|---|---|---|---|---|---|---|---|---|\n");
  print_chain(data);
  print_stencils(data);
  fmt::print("\n");
  print_source_functors(data);
  print_option_pricing(data);
}
