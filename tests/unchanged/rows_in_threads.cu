// Each thread sorts, scans and searches a row of its own.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/unique.h>

#include "show.hpp"

constexpr int width = 37;

struct work_on_row {
  thrust::device_ptr<int> items;
  int* answers;

  __host__ __device__ void operator()(int row) const {
    const auto first = items + row * width;
    thrust::sort(thrust::seq, first, first + width, thrust::greater<int>());
    const auto last = thrust::unique(thrust::seq, first, first + width);
    int totals[width];
    int* end = thrust::inclusive_scan(thrust::seq, first.get(), last.get(), totals);
    answers[row] =
        thrust::lower_bound(thrust::seq, totals, end, end[-1] / 2) - totals + 100 * thrust::distance(first, last);
  }
};

int main() {
  thrust::device_vector<int> items(1000 * width), answers(1000);
  thrust::tabulate(items.begin(), items.end(), [] __host__ __device__(int i) { return scrambled(i) % 50; });
  thrust::for_each_n(thrust::make_counting_iterator(0), answers.size(),
                     work_on_row{items.data(), answers.data().get()});
  show("row", items.begin(), items.begin() + 20);
  show("answers", answers.end() - 10, answers.end());
}
