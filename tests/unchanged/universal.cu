// Vectors that the host and the device both reach.
#include <thrust/for_each.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/universal_vector.h>

#include "show.hpp"

struct body {
  float place, speed;
};

struct advance_by {
  float time;
  __host__ __device__ void operator()(body& own) const { own.place += own.speed * time; }
};

int main() {
  thrust::universal_vector<body> bodies(1000);
  for (std::size_t i = 0; i < bodies.size(); ++i) bodies[i].speed = scrambled(i) % 100;
  thrust::for_each(bodies.begin(), bodies.end(), advance_by{0.5F});
  thrust::sort(bodies.begin(), bodies.end(),
               [] __host__ __device__(const body& a, const body& b) { return a.place > b.place; });
  const body* raw = thrust::raw_pointer_cast(bodies.data());
  std::cout << bodies.front().place << ' ' << raw[500].speed << ' ' << bodies.data()->speed << '\n';

  thrust::universal_vector<int> counts(5, 2);
  counts.push_back(10);
  for (int& each : counts) each *= 3;
  std::cout << thrust::reduce(counts.begin(), counts.end()) << '\n';
}
