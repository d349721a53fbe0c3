#include "jit/cpu/backend.hpp"

#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fuselage/error.hpp>
#include <vector>

#include "fusion/kernels/cpu/task.hpp"
#include "fusion/per_thread.hpp"
#include "jit/captures.hpp"
#include "jit/cpu/compiler.hpp"
#include "jit/cpu/linked_calls.hpp"

namespace fuselage::detail::jit::host {
namespace {

using entry_point = void(const void* arguments, const parts::task& work);

/// A little more than any GPU gives a block.
constexpr std::int64_t max_shared_bytes = 256 << 10;
constexpr std::size_t cache_line = 64;

struct alignas(cache_line) line {
  std::array<std::byte, cache_line> bytes;
};

/// What each thread keeps for its next task or launch.
struct working_memory {
  std::vector<line> shared;
  std::array<std::vector<line>, 2> scratch;
};

void* with_room(std::vector<line>& kept, std::size_t bytes) {
  kept.resize(std::max(kept.size(), (bytes + cache_line - 1) / cache_line));
  return kept.data();
}

/// A graph that is being captured may copy to or from the CPU's memory too.
template <class Free>
std::shared_ptr<void> owner_of_host(void* memory, std::size_t bytes, Free free) {
  return {memory, [bytes, free](void* unused) {
            if (!may_be_capturing() || !keep_for_graph(unused, bytes, [=] { free(unused); })) free(unused);
          }};
}

struct passed_marker final : marker {
  bool has_passed() override { return true; }
  void wait() override {}
};

class cpu_backend final : public backend {
 public:
  cpu_backend() : backend(cpu()) {}

  std::shared_ptr<void> allocate_from(const std::shared_ptr<allocator>& source, std::size_t bytes) override {
    if (!source) return allocate_shared(bytes);
    return owner_of_host(ask(*source, bytes, nullptr), bytes,
                         [source, bytes](void* memory) { source->deallocate(memory, bytes, stream(nullptr, cpu())); });
  }

  std::shared_ptr<void> allocate_shared(std::size_t bytes) override {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    const bool huge = bytes >= 2 * huge_page;
    void* memory = nullptr;
    if (posix_memalign(&memory, huge ? huge_page : cache_line, bytes) != 0) {
      refuse_allocation(cpu(), bytes, sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
    }
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // Page faults would cost more than the kernel that fills it.
    return owner_of_host(memory, bytes, [](void* unused) { std::free(unused); });
  }

  void zero(void* to, std::size_t bytes) override { std::memset(to, 0, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memmove(to, from, bytes); }
  void start_copy(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }

  fusion::target target() const override { return fusion::cpu_target; }
  fusion::machine machine() const override { return {omp_get_max_threads()}; }

  void* load(const fusion::tuned_kernel& planned) override {
    return kernels_.get(recipe_of(planned), [&](const entry& built) {
      const auto [library, function] = load_function(built, planned.code().name);
      connect_linked_functors(planned.code(), library);
      return function;
    });
  }

  std::shared_ptr<void> scratch(scratch_kind kind, std::size_t bytes) override {
    void* memory = with_room(fusion::per_thread<working_memory>().scratch[static_cast<std::size_t>(kind)], bytes);
    return {std::shared_ptr<void>(), std::memset(memory, 0, bytes)};
  }

  void launch(const fusion::kernel& lowered, void* code, std::byte* arguments,
              const fusion::launch_shape& shape) override {
    check_linked_functors(lowered);
    run_tasks(code, arguments, shape);
    check_linked_functors(lowered);
  }

  void wait() override {}
  bool is_capturing() override { return false; }

  std::shared_ptr<marker> mark() override { return std::make_shared<passed_marker>(); }

  /// The CPU ignores a stream, but still keeps its errors apart.
  std::uint64_t stream_id() override {
    constexpr std::uint64_t per_thread_handle = 2;  // cudaStreamPerThread
    static std::atomic<std::uint64_t> threads = 0;
    thread_local const std::uint64_t own = ~threads++;
    const std::uint64_t handle = bits_of_address(stream_scope::current_handle());
    return handle == per_thread_handle ? own : handle;
  }

 private:
  static void run_tasks(void* code, std::byte* arguments, const fusion::launch_shape& shape) {
    if (shape.has_users_shared)
      check_shared_bytes(cpu(), static_cast<std::int64_t>(shape.shared_bytes), max_shared_bytes);
    const std::uint32_t count = shape.blocks;
    const std::int64_t step = shape.items_per_task;
    const auto blocks = static_cast<std::uint32_t>(shape.threads == 0 ? 0 : shape.items / shape.threads);
    const auto run_task = [&](std::uint32_t number) {
      void* shared = shape.shared_bytes == 0
                         ? nullptr
                         : with_room(fusion::per_thread<working_memory>().shared, shape.shared_bytes);
      reinterpret_cast<entry_point*>(code)(arguments, {number * step, std::min((number + 1) * step, shape.items),
                                                       number, count, shared, shape.threads, blocks});
    };

    if (count == 1) return run_task(0);
    // NOLINTNEXTLINE(bugprone-branch-clone): the schedules differ.
    if (shape.is_uneven) {
#pragma omp parallel for schedule(monotonic : dynamic)
      for (std::uint32_t number = 0; number < count; ++number) run_task(number);
    } else {
#pragma omp parallel for schedule(static)
      for (std::uint32_t number = 0; number < count; ++number) run_task(number);
    }
  }

  loaded_kernels kernels_;
};

}  // namespace

std::unique_ptr<backend> make_backend() { return std::make_unique<cpu_backend>(); }

}  // namespace fuselage::detail::jit::host
