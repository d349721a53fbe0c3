// Catching what Thrust throws.
#include <thrust/device_vector.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system_error.h>
#include <thrust/version.h>

#include "show.hpp"

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw thrust::system_error(status, thrust::cuda_category(), action);
}

int main() {
  std::cout << THRUST_MAJOR_VERSION << '.' << THRUST_MINOR_VERSION << ' '
            << (THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA) << '\n';
  try {
    thrust::device_vector<double> far_too_many(std::size_t{1} << 44);
  } catch (const std::bad_alloc&) {
    std::cout << "no room\n";
  }
  try {
    check(cudaErrorInvalidValue, "setting up");
  } catch (const thrust::system::system_error& failure) {
    std::cout << failure.code().value() << ' ' << failure.code().category().name() << ' '
              << std::string(failure.what()).substr(0, 10) << '\n';
  }
  show("still works", thrust::device_vector<int>(3, 5));
}
