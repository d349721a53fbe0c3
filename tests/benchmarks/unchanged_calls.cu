// The plain Thrust files, as they are, built against `fuselage::thrust`.
#define plain_peers unchanged_calls
#define plain_ordering_peers unchanged_ordering_calls
#include "plain_ordering_peers.cpp"
#include "plain_peers.cpp"
#undef plain_peers
#undef plain_ordering_peers

void map_with_linked_functor(float* items, int size) {
  const thrust::device_ptr<float> first(items);
  thrust::transform(first, first + size, first, square());
}
