// Vectors and temporaries from memory resources.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/device_memory_resource.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/mr/polymorphic_adaptor.h>
#include <thrust/mr/pool.h>
#include <thrust/mr/sync_pool.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>

#include "show.hpp"

template <class Vector>
void exercise(const char* name, const typename Vector::allocator_type& allocator) {
  Vector a(allocator), b(3, 4, allocator);
  for (int k = 1; k < 6; ++k) a.push_back(k);
  a.swap(b);
  a.resize(5);
  b.insert(b.begin() + 1, a.begin(), a.end());
  thrust::inclusive_scan(b.begin(), b.end(), b.begin());
  show(name, b);
}

struct counting_resource final : thrust::mr::memory_resource<void*> {
  int calls = 0;
  void* do_allocate(std::size_t bytes, std::size_t alignment = THRUST_MR_DEFAULT_ALIGNMENT) override {
    return ++calls, heap.do_allocate(bytes, alignment);
  }
  void do_deallocate(void* first, std::size_t bytes, std::size_t alignment = THRUST_MR_DEFAULT_ALIGNMENT) override {
    heap.do_deallocate(first, bytes, alignment);
  }
  thrust::mr::new_delete_resource heap;
};

int main() {
  namespace mr = thrust::mr;
  mr::new_delete_resource heap;
  exercise<thrust::host_vector<int, mr::allocator<int, mr::new_delete_resource>>>("heap", &heap);
  mr::polymorphic_adaptor_resource<void*> any(&heap);
  exercise<thrust::host_vector<int, mr::polymorphic_allocator<int, void*>>>("polymorphic", &any);

  using on_device = thrust::device_ptr_memory_resource<thrust::device_memory_resource>;
  mr::polymorphic_adaptor_resource<thrust::device_ptr<void>> any_device(mr::get_global_resource<on_device>());
  exercise<thrust::device_vector<int, mr::polymorphic_allocator<int, thrust::device_ptr<void>>>>("device", &any_device);

  using device_pool = mr::disjoint_unsynchronized_pool_resource<on_device, mr::new_delete_resource>;
  device_pool kept(mr::get_global_resource<on_device>(), &heap);
  exercise<thrust::device_vector<int, mr::allocator<int, device_pool>>>("device pool", &kept);
  thrust::device_vector<int> x(100000, 1);
  thrust::exclusive_scan(thrust::device(&kept), x.begin(), x.end(), x.begin());
  std::cout << x.back() << '\n';

  counting_resource counted;
  mr::synchronized_pool_resource<counting_resource> pool(&counted);
  using pooled = thrust::host_vector<int, mr::allocator<int, decltype(pool)>>;
  exercise<pooled>("pool", &pool);
  const int calls = counted.calls;
  exercise<pooled>("pool again", &pool);
  std::cout << counted.calls - calls << '\n';
}
