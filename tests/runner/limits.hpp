// What each kind of GPU allows a kernel, for the stand-in driver to enforce.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstddef>

namespace runner {

/// From the table of compute capabilities in CUDA's programming guide.
struct gpu_model {
  static constexpr unsigned block_threads = 1024;
  static constexpr int block_registers = 65536;
  static constexpr int thread_registers = 255;
  static constexpr std::size_t argument_bytes = 32764;
  static constexpr int default_shared_bytes = 48 << 10;  ///< Also the most that a kernel can declare.

  int processor_shared_bytes;
  int block_shared_bytes;  ///< For a kernel that opts in.
};

/// One that is not listed gets the least.
inline gpu_model model_of(int architecture) {
  if (architecture == 80 || architecture == 87) return {164 << 10, 163 << 10};
  if (architecture == 86 || architecture == 89 || architecture / 10 == 12) return {100 << 10, 99 << 10};
  if (architecture == 90 || architecture / 10 == 10) return {228 << 10, 227 << 10};
  return {64 << 10, 64 << 10};
}

/// One loaded kernel's allowance.
class kernel_limits {
 public:
  /// `library` is from dlopen. The kernel's __shared__ variables are its thread-local storage.
  kernel_limits(void* library, int architecture) : gpu_(model_of(architecture)) {
    dlinfo(library, RTLD_DI_LINKMAP, &loaded_);
    const auto measure = [](dl_phdr_info* object, std::size_t, void* address) {
      auto& own = *static_cast<kernel_limits*>(address);
      for (int k = 0; k < object->dlpi_phnum && object->dlpi_addr == own.loaded_->l_addr; ++k) {
        if (object->dlpi_phdr[k].p_type == PT_TLS) own.static_bytes_ = static_cast<int>(object->dlpi_phdr[k].p_memsz);
      }
      return 0;
    };
    dl_iterate_phdr(measure, this);
    dynamic_bytes_ = gpu_model::default_shared_bytes - static_bytes_;
  }

  int static_shared_bytes() const { return static_bytes_; }

  /// False if the GPU has too little.
  bool opt_in(int dynamic_bytes) {
    if (static_bytes_ + dynamic_bytes > gpu_.block_shared_bytes) return false;
    dynamic_bytes_ = dynamic_bytes;
    return true;
  }

  bool allows(unsigned threads, unsigned dynamic_bytes, std::size_t argument_bytes) const {
    return threads <= gpu_model::block_threads && static_cast<int>(dynamic_bytes) <= dynamic_bytes_ &&
           argument_bytes <= gpu_model::argument_bytes;
  }

 private:
  gpu_model gpu_;
  link_map* loaded_ = nullptr;
  int static_bytes_ = 0;
  int dynamic_bytes_ = 0;
};

}  // namespace runner
