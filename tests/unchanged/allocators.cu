// Vectors with allocators of the program's own, and temporaries from one.
#include <thrust/device_allocator.h>
#include <thrust/device_delete.h>
#include <thrust/device_malloc_allocator.h>
#include <thrust/device_new.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/logical.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/memory.h>
#include <thrust/system/cuda/vector.h>

#include "show.hpp"

template <class T>
struct leaves_unset : thrust::device_allocator<T> {
  template <class U>
  struct rebind {
    using other = leaves_unset<U>;
  };
  __host__ __device__ void construct(T*) {}
};

long bytes_in_use = 0;

template <class T>
struct counted : thrust::device_malloc_allocator<T> {
  using pointer = typename thrust::device_malloc_allocator<T>::pointer;
  pointer allocate(std::size_t count) {
    return bytes_in_use += count * sizeof(T), thrust::device_malloc_allocator<T>::allocate(count);
  }
  void deallocate(pointer first, std::size_t count) {
    bytes_in_use -= count * sizeof(T);
    thrust::device_malloc_allocator<T>::deallocate(first, count);
  }
};

struct scratch {
  using value_type = char;
  int taken = 0, held = 0;
  char* allocate(std::ptrdiff_t bytes) { return ++taken, ++held, thrust::cuda::malloc<char>(bytes).get(); }
  void deallocate(char* first, std::size_t) { --held, thrust::cuda::free(thrust::cuda::pointer<char>(first)); }
};

int main() {
  thrust::device_vector<int, leaves_unset<int>> unset(4, 7);
  unset.resize(2);
  unset.resize(4);
  show("as they were", unset);
  {
    thrust::device_vector<double, counted<double>> x = unset;
    std::cout << bytes_in_use << ' ' << x.back() << '\n';
  }
  std::cout << bytes_in_use << '\n';

  thrust::host_vector<unsigned> drawn(300000);
  for (unsigned i = 0; i < drawn.size(); ++i) drawn[i] = scrambled(i);
  thrust::cuda::vector<unsigned> keys = drawn;
  scratch lent;
  thrust::sort(thrust::cuda::par(lent), keys.begin(), keys.end());
  std::cout << (lent.taken > 0) << ' ' << lent.held << ' ' << keys[1234] << '\n';

  const thrust::device_ptr<float> made = thrust::device_new<float>(3);
  made[1] = 2.5F;
  std::cout << made[1] << '\n';
  thrust::device_delete(made, 3);
}
