#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "functors.hpp"
#include "plain_ordering_calls.hpp"

peers plain_ordering_peers(const ordering_arrays& data, int* kept) { return plain_calls(data, kept); }

#ifndef __CUDACC__
peers tuned_ordering_peers(const ordering_arrays& data, int* kept) { return plain_ordering_peers(data, kept); }
#endif
