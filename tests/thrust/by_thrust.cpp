// The calls in Thrust itself, on its sequential back end.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/offset_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/transform_input_output_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/transform_scan.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/unique.h>
#include <thrust/zip_function.h>

#include "sample.hpp"
#include "trial.hpp"

namespace {

namespace lib = thrust;
using namespace lib::placeholders;
template <class T>
using vector = lib::host_vector<T>;

#define ON
#include "calls.hpp"

/// Thrust 3.0.1 would sort by radix for its own `less`, which on the CPU puts negative ints last.
template <class T>
struct ascending {
  bool operator()(T a, T b) const { return a < b; }
};
#include "mixed_calls.hpp"

}  // namespace

trials thrust_trials() { return calls::all(); }
mixed_trials thrust_mixed_trials() { return all_mixed_calls(); }
