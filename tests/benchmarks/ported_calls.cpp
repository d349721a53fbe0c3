// The plain calls in `fuselage::stl`: another namespace, and generic functors.
#include <fuselage/stl.hpp>

#include "peers.hpp"

namespace fl = fuselage;
namespace thrust = fl::stl;

namespace {

// clang-format off
struct saxpy { auto operator()(auto a, auto b) const { return 2.5F * a + b; } };
struct brighten { auto operator()(auto v) const { return fl::min(v + 40, 255); } };
struct scale { auto operator()(auto v) const { return v * 2.5F; } };
struct shift { auto operator()(auto v) const { return v + 1.0F; } };
struct relu { auto operator()(auto v) const { return fl::fmax(v, 0.0F); } };
struct root { auto operator()(auto v) const { return fl::sqrt(v); } };
struct square { auto operator()(auto v) const { return v * v; } };
struct halve { void operator()(auto& v) const { v *= 0.5F; } };
struct from_end { int last; auto operator()(auto i) const { return last - i; } };
struct positive { auto operator()(auto v) const { return v > 0; } };
struct larger { auto operator()(auto a, auto b) const { return fl::fmax(a, b); } };
struct by_low_bits { auto operator()(auto a, auto b) const { return (a << 7) < (b << 7); } };
struct bin_of { int bins; auto operator()(auto x) const { return fl::cast<unsigned>((x + 1) * (bins * 0.5F)); } };
template <int Width> struct row_of { auto operator()(auto i) const { return i / Width; } };
// clang-format on

template <int Width>
struct shifted_exp {
  const float* x;
  const float* top;

  auto operator()(auto i) const {
    return fl::exp(thrust::device_pointer_cast(x)[i] - thrust::device_pointer_cast(top)[i / fl::literal(Width)]);
  }
};

template <int Width>
struct normalised {
  shifted_exp<Width> exp;
  const float* total;

  auto operator()(auto i) const { return exp(i) / thrust::device_pointer_cast(total)[i / fl::literal(Width)]; }
};

struct seven_taps {
  auto operator()(auto t) const {
    using thrust::get;
    return get<0>(t) + get<1>(t) + get<2>(t) + get<3>(t) + get<4>(t) + get<5>(t) - 6 * get<6>(t);
  }
};

}  // namespace

#include "plain_calls.hpp"
#include "plain_ordering_calls.hpp"

peers ported_calls(const arrays& data) { return plain_calls(data); }
peers ported_calls(const ordering_arrays& data, int* kept) { return plain_calls(data, kept); }

peers fused_calls(const arrays& data) {
  peers rows = plain_calls(data);
  rows["drawdown"] = [x = thrust::device_pointer_cast(data.x), n = data.size, answers = data.answers] {
    thrust::device_vector<float> wealth(n);
    thrust::device_vector<float> peak(n);
    thrust::inclusive_scan(x, x + n, wealth.begin());
    thrust::inclusive_scan(wealth.begin(), wealth.end(), peak.begin(), larger());
    thrust::transform(peak.begin(), peak.end(), wealth.begin(), peak.begin(), thrust::minus<>());
    answers->emplace_back(thrust::reduce(peak.begin(), peak.end(), 0.0F, larger()));
  };
  for (auto& [name, calls] : rows) calls = [plain = calls] { fl::fuse(plain); };
  return rows;
}
