// The algorithms inside one thread, on a class with no constexpr constructor and with functors that are only
// __device__.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/uninitialized_fill.h>
#include <thrust/unique.h>

#include "show.hpp"

struct coin {
  int cents;
  __host__ __device__ coin() : cents(0) {}
  __host__ __device__ coin(int worth) : cents(worth) {}
  __device__ coin operator+(const coin& other) const { return cents + other.cents; }
  __device__ coin operator-(const coin& other) const { return cents - other.cents; }
  __device__ coin operator*(const coin& other) const { return cents * other.cents % 97; }
  __device__ bool operator<(const coin& other) const { return cents < other.cents; }
  __device__ bool operator==(const coin& other) const { return cents == other.cents; }
};

struct divides_by {
  int divisor;
  __device__ explicit divides_by(int by) : divisor(by) {}
  __device__ bool operator()(const coin& given) const { return given.cents % divisor == 0; }
};

struct doubled {
  __device__ doubled() {}
  __device__ coin operator()(const coin& given) const { return 2 * given.cents; }
};

struct by_tens {
  __device__ bool operator()(const coin& a, const coin& b) const { return a.cents / 10 < b.cents / 10; }
};

/// Notes a checksum of three arrays after each call, and then sets them up again.
struct bench {
  static constexpr int n = 21;
  unsigned* next;
  coin a[n], b[n], out[2 * n], more[2 * n];
  int places[n];

  __device__ __noinline__ void note(long result) {
    unsigned sum = static_cast<unsigned>(result);
    for (int i = 0; i < 2 * n; ++i)
      sum = sum * 31 + a[i / 2].cents + 3 * b[i / 2].cents + 5 * out[i].cents + 7 * more[i].cents;
    *next++ = sum;
    reset();
  }
  __device__ void reset() {
    for (int i = 0; i < n; ++i) a[i] = scrambled(i) % 40, b[i] = i / 2 * 3, places[i] = i * 8 % n;
    for (int i = 0; i < 2 * n; ++i) out[i] = more[i] = 0;
  }
};

__global__ void run_all(unsigned* notes) {
  using thrust::seq;
  constexpr int n = bench::n;
  bench s;
  s.next = notes;
  s.reset();
  coin *a = s.a, *b = s.b, *out = s.out, *more = s.more;
  const divides_by even(2);
  const thrust::plus<coin> add;

  s.note(thrust::copy(seq, a, a + n, out) - out);
  s.note(thrust::copy_n(seq, a, 5, out) - out);
  s.note(thrust::copy_if(seq, a, a + n, b, out, even) - out);
  s.note(thrust::uninitialized_copy(seq, a, a + n, out) - out);
  s.note(thrust::uninitialized_fill_n(seq, out, 4, coin(3)) - out);
  s.note((thrust::fill(seq, out, out + 9, coin(4)), 0));
  s.note((thrust::tabulate(seq, out, out + 9, doubled()), 0));
  s.note((thrust::sequence(seq, s.places, s.places + n, 3, 2), s.places[7]));
  s.note(thrust::generate_n(seq, out, 6, [] { return coin(5); }) - out);
  s.note(thrust::transform(seq, a, a + n, b, out, add) - out);
  s.note(thrust::transform_if(seq, a, a + n, out, doubled(), even) - out);
  s.note(thrust::for_each_n(seq, a, 7, [](coin& own) { ++own.cents; }) - a);
  s.note(thrust::swap_ranges(seq, a, a + n, b) - b);
  s.note((thrust::reverse(seq, a, a + n), 0));
  s.note(thrust::reverse_copy(seq, a, a + n, out) - out);
  s.note(thrust::gather(seq, s.places, s.places + n, a, out) - out);
  s.note((thrust::scatter_if(seq, a, a + n, s.places, b, out, even), 0));
  s.note((thrust::replace_if(seq, a, a + n, even, coin(1)), 0));
  s.note(thrust::replace_copy(seq, b, b + n, out, coin(6), coin(1)) - out);
  s.note(thrust::reduce(seq, a, a + n, coin(1)).cents);
  s.note(thrust::transform_reduce(seq, a, a + n, doubled(), coin(1), add).cents);
  s.note(thrust::inner_product(seq, a, a + n, b, coin(1)).cents);
  s.note(thrust::reduce(seq, thrust::make_transform_iterator(a, doubled()),
                        thrust::make_transform_iterator(a + n, doubled()))
             .cents);
  s.note(thrust::count(seq, b, b + n, coin(9)) + 100 * thrust::count_if(seq, a, a + n, even));
  s.note(thrust::min_element(seq, a, a + n) - a + 100 * (thrust::max_element(seq, a, a + n, by_tens()) - a));
  s.note(thrust::minmax_element(seq, a, a + n).first - a);
  s.note(thrust::find(seq, b, b + n, coin(9)) - b + 100 * (thrust::find_if_not(seq, b, b + n, even) - b));
  s.note(thrust::all_of(seq, a, a + n, even) + 2 * thrust::any_of(seq, a, a + n, even) +
         4 * thrust::none_of(seq, a, a + n, even));
  s.note(thrust::equal(seq, a, a + n, a) + 2 * (thrust::mismatch(seq, b, b + 9, b + 1).first - b));
  s.note(thrust::is_sorted(seq, b, b + n) + 2 * (thrust::is_sorted_until(seq, a, a + n) - a));
  s.note(thrust::is_partitioned(seq, b, b + 4, even) + 2 * (thrust::partition_point(seq, b, b + 4, even) - b));
  s.note(thrust::inclusive_scan(seq, a, a + n, out) - out);
  s.note(thrust::exclusive_scan(seq, a, a + n, a, coin(2), add) - a);
  s.note(thrust::transform_inclusive_scan(seq, a, a + n, out, doubled(), add) - out);
  s.note(thrust::inclusive_scan_by_key(seq, b, b + n, a, out) - out);
  s.note(thrust::exclusive_scan_by_key(seq, b, b + n, a, out, coin(1)) - out);
  s.note(thrust::reduce_by_key(seq, b, b + n, a, out, more).first - out);
  s.note(thrust::adjacent_difference(seq, a, a + n, out) - out);
  s.note(thrust::remove_copy_if(seq, a, a + n, out, even) - out);
  s.note((thrust::fill(seq, thrust::remove_if(seq, a, a + n, even), a + n, coin(0)), 0));
  s.note(thrust::stable_partition(seq, a, a + n, even) - a);
  s.note(thrust::stable_partition_copy(seq, a, a + n, out, more, even).second - more);
  s.note(thrust::unique_copy(seq, b, b + n, out) - out + 100 * thrust::unique_count(seq, b, b + n));
  s.note(thrust::unique_by_key_copy(seq, b, b + n, a, out, more).first - out);
  s.note((thrust::sort(seq, a, a + n), 0));
  s.note((thrust::stable_sort(seq, a, a + n, by_tens()), 0));
  s.note((thrust::stable_sort_by_key(seq, a, a + n, b, by_tens()), 0));
  s.note(thrust::upper_bound(seq, b, b + n, coin(9)) - b + 100 * thrust::binary_search(seq, b, b + n, coin(10)));
  s.note(thrust::equal_range(seq, b, b + n, coin(12)).second - b);
  s.note(thrust::merge(seq, b, b + n, b + 5, b + 9, out) - out);
  s.note(thrust::merge_by_key(seq, b, b + 9, b + 5, b + n, a, a + 5, out, more).first - out);
  s.note(thrust::set_union(seq, b, b + 9, b + 5, b + n, out) - out);
  s.note(thrust::set_intersection(seq, b, b + 9, b + 5, b + n, out) - out);
  s.note(thrust::set_symmetric_difference(seq, b, b + 9, b + 5, b + n, out) - out);
}

int main() {
  thrust::device_vector<unsigned> notes(54);
  run_all<<<1, 1>>>(thrust::raw_pointer_cast(notes.data()));
  show("notes", notes);
}
