// Counting words, and coding runs of letters.
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "show.hpp"

__host__ __device__ bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

struct starts_word {
  __host__ __device__ bool operator()(const char& before, const char& own) const {
    return is_letter(own) && !is_letter(before);
  }
};

struct same_letter {
  __host__ __device__ bool operator()(char a, char b) const { return (a | 32) == (b | 32); }
};

int main() {
  const char raw[] = " aardvarks keep  bookKeeping books, seeing  no deed too good.";
  thrust::device_vector<char> text(raw, raw + sizeof raw - 1), letters(text.size());
  std::cout << thrust::inner_product(text.begin(), text.end() - 1, text.begin() + 1, 0, thrust::plus<int>(),
                                     starts_word())
            << " words\n";

  thrust::device_vector<int> lengths(text.size());
  const auto ends = thrust::reduce_by_key(text.begin(), text.end(), thrust::constant_iterator<int>(1), letters.begin(),
                                          lengths.begin(), same_letter());
  show("letters", letters.begin(), letters.begin() + 12);
  show("lengths", lengths.begin(), ends.second);
  thrust::exclusive_scan_by_key(text.begin(), text.end(), thrust::constant_iterator<int>(1), lengths.begin(), 0,
                                thrust::not_fn(starts_word()));
  show("places", lengths.begin(), lengths.begin() + 24);

  using namespace thrust::placeholders;
  thrust::transform(lengths.begin(), lengths.end(), lengths.begin(), 2 * _1 + 1);
  std::cout << thrust::reduce(lengths.begin(), lengths.end(), 0, thrust::maximum<int>()) << '\n';
}
