#include "jit/cpu/backend.hpp"

#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/container/small_vector.hpp>
#include <cstdlib>
#include <cstring>
#include <fuselage/error.hpp>
#include <vector>

#include "fusion/graph/per_thread.hpp"
#include "fusion/kernels/cpu/task.hpp"
#include "jit/captures.hpp"
#include "jit/cpu/compiler.hpp"

namespace fuselage::detail::jit::host {
namespace {

using entry_point = void(const void* arguments, const parts::task& work);

/// Depends on the length alone, so that a reduction gives the same bits on any number of threads.
std::int64_t items_per_task(const fusion::kernel& planned, const fusion::workload& work) {
  constexpr std::int64_t granule = 16384;  // Less work than this does not repay waking a thread.
  constexpr std::int64_t most_tasks = 1024;
  const std::int64_t size = work.size;
  if (work.threads != 0) return (size / work.threads / most_tasks + 1) * work.threads;  // A thread may do any amount.
  if (planned.form == fusion::skeleton::chain && size > std::int64_t{1} << 40)
    throw error("a scan or filter on the CPU has more than 2^40 items. Work on less at a time.");
  if (planned.has_lanes()) return parts::lane_task_items;
  if (planned.form == fusion::skeleton::chain && size < granule << 20) return granule;  // It must stay in the cache.
  return (size / (granule * most_tasks) + 1) * granule;
}

/// A little more than any GPU gives a block.
constexpr std::int64_t max_shared_bytes = 256 << 10;
constexpr std::size_t cache_line = 64;

struct alignas(cache_line) line {
  std::array<std::byte, cache_line> bytes;
};

/// Room for a task's parked values, which the calling thread keeps for its next.
void* parking_for(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  auto& kept = fusion::per_thread<std::vector<line>>();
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

  void* load(const fusion::kernel& planned) override {
    return kernels_.get(recipe_of(planned), [&](const entry& built) { return load_function(built, planned.name); });
  }

  void launch(const fusion::kernel& planned, void* code, std::byte* arguments, const fusion::workload& work) override {
    const std::int64_t size = work.size;
    const std::int64_t step = items_per_task(planned, work);
    const auto count = static_cast<std::uint32_t>(std::max<std::int64_t>((size + step - 1) / step, 1));
    check_shared_bytes(cpu(), work.shared_bytes, max_shared_bytes);
    const std::size_t parked_bytes = planned.in_lanes.run_bytes(1) * parts::lane_task_items + work.shared_bytes;
    const auto blocks = static_cast<std::uint32_t>(work.threads == 0 ? 0 : size / work.threads);
    const auto run_task = [&](std::uint32_t number) {
      reinterpret_cast<entry_point*>(code)(arguments, {number * step, std::min((number + 1) * step, size), number,
                                                       count, parking_for(parked_bytes), work.threads, blocks});
    };

    boost::container::small_vector<std::uint64_t, 64> scratch;
    if (planned.scratch != fusion::none) {
      scratch.resize((fusion::scratch_header_bytes + std::size_t{count} * planned.partial_bytes) /
                     sizeof(std::uint64_t));
      set_argument(arguments, planned, planned.scratch, bits_of_address(scratch.data()));
    }
    // A slot is a scan's element, two flags and a number: never more than two 8-byte words for every four bytes.
    boost::container::small_vector<std::uint64_t, 512> carries(
        planned.carries != fusion::none ? std::size_t{parts::carry_slots} * planned.carry_words * 2 : 0);
    set_argument(arguments, planned, planned.carries, bits_of_address(carries.data()));

    if (count == 1) return run_task(0);
    // NOLINTNEXTLINE(bugprone-branch-clone): the schedules differ.
    if (planned.uneven || planned.stopper != fusion::none || planned.form == fusion::skeleton::chain) {
#pragma omp parallel for schedule(monotonic : dynamic)
      for (std::uint32_t number = 0; number < count; ++number) run_task(number);
    } else {
#pragma omp parallel for schedule(static)
      for (std::uint32_t number = 0; number < count; ++number) run_task(number);
    }
  }

  fusion::routine_steps steps_of(const fusion::routine_plan& planned, const fusion::workload& work) const override {
    return fusion::steps_on_cpu(planned, work, omp_get_max_threads());
  }

  void launch_step(void* code, std::byte* arguments, std::size_t, const fusion::routine_steps::step& next) override {
#pragma omp parallel for schedule(dynamic) if (next.blocks > 1)
    for (std::uint32_t number = 0; number < next.blocks; ++number)
      reinterpret_cast<entry_point*>(code)(arguments,
                                           {0, 0, number, next.blocks, parking_for(next.parked_bytes), 0, 0});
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
  loaded_kernels kernels_;
};

}  // namespace

std::unique_ptr<backend> make_backend() { return std::make_unique<cpu_backend>(); }

}  // namespace fuselage::detail::jit::host
