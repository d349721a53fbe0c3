// A reduction whose items convert to the start value's class.
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/random.h>
#include <thrust/reduce.h>

#include "show.hpp"

struct point {
  float x, y;
  __host__ __device__ point() : x(0), y(0) {}
  __host__ __device__ point(float across, float up) : x(across), y(up) {}
};

struct box {
  point low, high;
  __host__ __device__ box() {}
  __host__ __device__ box(const point& only) : low(only), high(only) {}
  __host__ __device__ box(const point& a, const point& b) : low(a), high(b) {}
  __host__ __device__ box& operator=(const point& only) { return *this = box(only); }
};

struct enclose {
  __host__ __device__ box operator()(box a, box b) {
    return box(point(thrust::min(a.low.x, b.low.x), thrust::min(a.low.y, b.low.y)),
               point(thrust::max(a.high.x, b.high.x), thrust::max(a.high.y, b.high.y)));
  }
};

int main() {
  thrust::default_random_engine engine(7);
  thrust::uniform_real_distribution<float> spread(-5, 5);
  thrust::device_vector<point> points(50);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const float x = spread(engine);
    points[i] = point(x, spread(engine));
  }
  const box all = thrust::reduce(points.begin(), points.end(), box(points[0], points[0]), enclose());
  std::cout << all.low.x << ' ' << all.low.y << ' ' << all.high.x << ' ' << all.high.y << '\n';
}
