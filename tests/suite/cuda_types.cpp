// CUDA's own types as elements. They are known by name, so the library itself includes none of their headers.
#include <fuselage/config.hpp>

#if FUSELAGE_HAS_CUDA
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <vector_functions.h>

#include <sstream>

#include "checks.hpp"

TEST_CASE("CUDA's vectors and 16-bit floats are elements") {
  using item = std::tuple<float2, uchar3, __half, __nv_bfloat16, __half2>;
  const fl::vector<item> items{{{1, 2}, {3, 4, 5}, __half(1.5F), __nv_bfloat16(2.0F), {__half(1.0F), __half(7.0F)}}};
  const auto traced = [](auto f, auto c, auto h, auto b, auto two) {
    f.y += c.z;
    return std::tuple{f, fl::make<int2>(c.x, two.y), h * h + 1, fl::sqrt(b * 8), two};
  };
  const auto source = FUSELAGE_LAMBDA([](float2 f, int2 i, __half h, __nv_bfloat16 b, const __half2& two) {
    return std::tuple{make_float4(f.x, f.y, i.x + i.y, __bfloat162float(b)), __float2half(__half2float(h) * 2), two.x};
  });
  const fl::expr<std::tuple<float2, int2, __half, __nv_bfloat16, __half2>> middle = items | fl::map(traced);
  std::ostringstream text;
  text << (middle | fl::map(source));
  CHECK(text.str() == "[((1 7 10 4) 6.5 1)]");
}
#endif
