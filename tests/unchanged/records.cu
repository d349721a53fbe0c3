// Records that their own operators order and compare.
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/merge.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include "show.hpp"

struct employee {
  char name[6];
  short grade;
  double pay;

  __host__ __device__ bool operator<(const employee& other) const { return grade < other.grade; }
  __host__ __device__ bool operator==(const employee& other) const { return grade == other.grade; }
};

std::ostream& operator<<(std::ostream& out, const employee& one) { return out << one.name << '/' << one.grade; }

struct by_name {
  __host__ __device__ bool operator()(const employee& a, const employee& b) const {
    int k = 0;
    while (k < 5 && a.name[k] == b.name[k]) ++k;
    return a.name[k] < b.name[k];
  }
};

int main() {
  thrust::host_vector<employee> hired;
  for (int i = 0; i < 9000; ++i)
    hired.push_back(
        {{char('a' + i % 26), char('a' + i / 26 % 26), char('a' + i / 676)}, short(scrambled(i) % 12), 10.0 * i});
  thrust::device_vector<employee> staff = hired;
  std::cout << thrust::count(staff.begin(), staff.end(), hired[3]) << ' '
            << thrust::find(staff.begin(), staff.end(), hired[30]) - staff.begin() << ' '
            << *thrust::max_element(staff.begin(), staff.end(), by_name()) << ' '
            << thrust::is_sorted(staff.begin(), staff.end()) << '\n';

  thrust::stable_sort(staff.begin(), staff.end());
  std::cout << thrust::lower_bound(staff.begin(), staff.end(), hired[0]) - staff.begin() << '\n';
  staff.erase(thrust::unique(staff.begin(), staff.end()), staff.end());
  show("first of each grade", staff);

  thrust::device_vector<employee> both(20);
  both.erase(
      thrust::set_symmetric_difference(staff.begin(), staff.begin() + 7, staff.begin() + 4, staff.end(), both.begin()),
      both.end());
  thrust::sort(both.begin(), both.end(), by_name());
  show("by name", both);
  std::cout << (both == staff) << thrust::equal(staff.begin(), staff.end(), staff.begin()) << '\n';
}
