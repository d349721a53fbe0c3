// Functors that use the addresses of their items.
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

#include "show.hpp"

struct position_in {
  const float* first;
  __host__ __device__ long operator()(const float& item) const { return &item - first; }
};

struct rise {
  __host__ __device__ float operator()(const float& item) const { return (&item)[1] - item; }
};

struct node {
  node* self;
  int depth;
  char padding[100];
};

struct link_up {
  __host__ __device__ void operator()(node& own) const { own.self = &own, own.depth += 2; }
};

struct take {
  __host__ __device__ float operator()(float& item) const {
    const float held = item;
    item = 0;
    return held;
  }
};

int main() {
  thrust::device_vector<float> x{1, 4, 9, 16, 25, 36}, y(6);
  const position_in position{thrust::raw_pointer_cast(x.data())};
  thrust::transform(x.begin() + 2, x.end(), y.begin(), position);
  show("positions", y);
  thrust::transform(x.begin(), x.end() - 1, y.begin(), rise());
  show("rises", y);

  thrust::device_vector<node> nodes(3);
  thrust::for_each(nodes.begin(), nodes.end(), link_up());
  const node last = nodes[2];
  std::cout << last.self - thrust::raw_pointer_cast(nodes.data()) << ' ' << last.depth << '\n';
  thrust::transform(x.begin(), x.begin() + 3, y.begin() + 3, take());
  show("left", x);
  show("taken", y);
}
