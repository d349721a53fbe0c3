// What these programs print. Each is built against Thrust and against Fuselage, and both must print the same.
#pragma once

#include <thrust/host_vector.h>

#include <iostream>
#include <iterator>

template <class It>
void show(const char* name, It first, It last) {
  using T = typename std::iterator_traits<It>::value_type;
  std::cout << name << ':';
  for (const T& item : thrust::host_vector<T>(first, last)) std::cout << ' ' << item;
  std::cout << '\n';
}

template <class Vector>
void show(const char* name, const Vector& items) {
  show(name, items.begin(), items.end());
}

/// A cheap, repeatable scrambling of an index.
__host__ __device__ inline unsigned scrambled(unsigned i) {
  i = (i + 1) * 2654435761U;
  return (i ^ i >> 15) * 2246822519U >> 8;
}
