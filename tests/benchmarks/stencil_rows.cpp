// Stencils.
#include "bench.hpp"

namespace {

fl::span<float> inner_part(fl::vector<float>& all) {
  return fl::span(all).subspan(stencil_plane, all.size() - 2 * stencil_plane);
}

}  // namespace

fl::effect stencil7(workload& data) {
  return data.x | fl::stencil(fl::edge::valid, -1, 1, -stencil_row, stencil_row, -stencil_plane, stencil_plane, 0) |
         fl::map(seven_point) | fl::store(inner_part(data.out));
}

row stencil7_row(workload& data) {
  const auto expected = [&data](std::size_t i) {
    const float* p = &data.host_x[i + stencil_plane];
    return seven_point(p[-1], p[1], p[-stencil_row], p[stencil_row], p[-stencil_plane], p[stencil_plane], *p);
  };
  return {"stencil7", 8, [&data] { fl::eval(stencil7(data)); },
          [=, &data] { return each_is(inner_part(data.out).to_host(), expected); }};
}
