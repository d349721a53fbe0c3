#include <thrust/device_ptr.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include "functors.hpp"
#include "peers.hpp"

peers plain_peers(const arrays& data) {
  const int n = data.size;
  const thrust::device_ptr<const float> x(data.x);
  const thrust::device_ptr<const float> y(data.y);
  const thrust::device_ptr<float> out(data.out);
  const thrust::device_ptr<const unsigned char> bytes(reinterpret_cast<const unsigned char*>(data.x));
  const thrust::device_ptr<unsigned char> out_bytes(reinterpret_cast<unsigned char*>(data.out));

  peers rows;
  rows["saxpy"] = [=] { thrust::transform(x, x + n, y, out, saxpy()); };
  rows["map_bytes"] = [=] { thrust::transform(bytes, bytes + 4L * n, out_bytes, brighten()); };
  rows["chain4"] = [=] {
    thrust::transform(x, x + n, out, scale());
    thrust::transform(out, out + n, out, shift());
    thrust::transform(out, out + n, out, relu());
    thrust::transform(out, out + n, out, root());
  };
  rows["sum"] = [=] { keep(thrust::reduce(x, x + n)); };
  rows["argmin"] = [=] { keep(thrust::min_element(x, x + n)); };
  rows["stats"] = [=] {
    keep(thrust::minmax_element(x, x + n));
    keep(thrust::reduce(x, x + n));
    keep(thrust::transform_reduce(x, x + n, square(), 0.0F, cuda::std::plus<>()));
  };
  return rows;
}
