// Each random engine, on the host and inside a functor.
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/random.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include "show.hpp"

template <class Engine>
struct roll {
  __host__ __device__ int operator()(unsigned thread) const {
    Engine engine(thread + 1000);
    engine.discard(thread);
    thrust::uniform_int_distribution<int> die(1, 6);
    return die(engine) + die(engine);
  }
};

struct hits_circle {
  __device__ int operator()(unsigned thread) const {
    thrust::default_random_engine engine;
    engine.discard(200ULL * thread);
    thrust::uniform_real_distribution<float> unit(0, 1);
    int hits = 0;
    for (int k = 0; k < 100; ++k) {
      const float x = unit(engine);
      const float y = unit(engine);
      hits += sqrtf(x * x + y * y) <= 1;
    }
    return hits;
  }
};

template <class Engine>
void try_engine(const char* name) {
  Engine engine;
  engine.discard(9999);
  std::cout << name << ' ' << engine() << " of " << Engine::min << " to " << Engine::max << '\n';
  thrust::device_vector<int> rolls(12);
  thrust::transform(thrust::counting_iterator<unsigned>(0), thrust::counting_iterator<unsigned>(12), rolls.begin(),
                    roll<Engine>());
  show("rolls", rolls);
}

int main() {
  try_engine<thrust::minstd_rand>("minstd_rand");
  try_engine<thrust::minstd_rand0>("minstd_rand0");
  try_engine<thrust::ranlux24>("ranlux24");
  try_engine<thrust::ranlux48>("ranlux48");
  try_engine<thrust::taus88>("taus88");
  std::cout << thrust::transform_reduce(thrust::counting_iterator<unsigned>(0),
                                        thrust::counting_iterator<unsigned>(5000), hits_circle(), 0,
                                        thrust::plus<int>()) /
                   125000.0
            << '\n';
}
