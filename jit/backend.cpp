#include "jit/backend.hpp"

#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <utility>

#include "jit/scopes/scope.hpp"

namespace fuselage::detail {
namespace {

thread_local const std::shared_ptr<allocator>* source_of_temporaries = nullptr;
thread_local jit::memory_limit* current_limit = nullptr;

}  // namespace

temporaries_scope::temporaries_scope(std::shared_ptr<allocator> source)
    : source_(std::move(source)), outer_(std::exchange(source_of_temporaries, &source_)) {}

temporaries_scope::~temporaries_scope() { source_of_temporaries = outer_; }

}  // namespace fuselage::detail

namespace fuselage::detail::jit {

memory_limit::scope::scope(memory_limit* chosen) : outer_(std::exchange(current_limit, chosen)) {}
memory_limit::scope::~scope() { current_limit = outer_; }

std::shared_ptr<void> backend::allocate(std::size_t bytes) {
  if (const memory_limit* limit = current_limit; limit != nullptr && &limit->engine_ == this) {
    if (bytes + *limit->held_ > static_cast<std::size_t>(limit->most_bytes_)) {
      throw out_of_memory(fmt::format(
          "an evaluation in chunks holds {} bytes of {}, and needs {} more, but may take {}. Give fl::in_chunks more: "
          "tables, groups and whole rows must fit beside a chunk, and so must its joins and expansions.",
          limit->held_->load(), where_.name(), bytes, limit->most_bytes_));
    }
    const memory_limit::scope counted(nullptr);
    std::shared_ptr<void> memory = allocate(bytes);
    *limit->held_ += bytes;
    return {memory.get(), [memory, bytes, held = limit->held_](void*) mutable { *held -= bytes, memory = nullptr; }};
  }
  const std::shared_ptr<allocator>* const lender = source_of_temporaries;
  if (lender == nullptr || !*lender || scope::current() != nullptr || where_ != default_device())
    return allocate_lasting(bytes);
  const temporaries_scope from_nobody(nullptr);  // The lender may itself call `device_malloc`.
  return allocate_from(*lender, bytes);
}

std::shared_ptr<void> backend::allocate_lasting(std::size_t bytes) {
  std::unique_lock held(allocator_lock_);
  const std::shared_ptr<allocator> source = allocator_;
  held.unlock();
  return allocate_from(source, bytes);
}

void backend::set_allocator(std::shared_ptr<allocator> source) {
  const std::scoped_lock held(allocator_lock_);
  allocator_.swap(source);
}

void backend::hand_over(backend& next) {
  std::unique_lock held(allocator_lock_);
  next.set_allocator(allocator_);
  held.unlock();
  set_allocator(nullptr);
}

void* backend::ask(allocator& source, std::size_t bytes, CUstream_st* handle) const {
  void* memory = source.allocate(bytes, stream(handle, where_));
  if (memory == nullptr) {
    throw out_of_memory(fmt::format("the allocator of {} has no room for {} bytes. Free some vectors, or give it more.",
                                    where_.name(), bytes));
  }
  if (bits_of_address(memory) % alignment == 0) return memory;
  source.deallocate(memory, bytes, stream(handle, where_));
  throw error(fmt::format("the allocator of {} gave the address {}. Align each to {} bytes.", where_.name(), memory,
                          alignment));
}

void refuse_allocation(device where, std::size_t wanted, std::size_t free) {
  throw out_of_memory(
      fmt::format("{} cannot allocate {} bytes, and has {} bytes free. Free some vectors, or work on less at a time.",
                  where.name(), wanted, free));
}

void check_shared_bytes(device where, std::int64_t wanted, std::int64_t most) {
  if (wanted <= most) return;
  throw error(fmt::format("a kernel needs {} bytes of shared memory for each block, and {} has {}. Use smaller arrays.",
                          wanted, where.name(), most));
}

}  // namespace fuselage::detail::jit
