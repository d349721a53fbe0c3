// The untyped memory behind vectors, spans and scalars.
#pragma once

#include <atomic>
#include <cstdint>
#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/device.hpp>
#include <memory>
#include <optional>

namespace fuselage::detail {

struct node;
struct shards;
struct status;
namespace jit {
class backend;
}

/// The length of a filtered result, which stays on the device until the host asks for it.
struct dynamic_length {
  std::shared_ptr<const node> count;     ///< An input scalar.
  std::atomic<std::int64_t> known = -1;  ///< Once it has been read.
  std::int64_t grown_from = 0;           ///< The longest exact length among those that its bound comes from.

  /// Waits the first time, and throws if the count comes from a failed evaluation.
  std::int64_t get();
};

/// Holds a storage's status. Deferred work shares the cell, and so sets the status wherever the storage is by then.
class status_cell {
 public:
  std::shared_ptr<status>& operator*() { return shared_ ? *shared_ : own_; }
  const std::shared_ptr<status>& operator*() const { return shared_ ? *shared_ : own_; }

  status_cell share() {
    if (!shared_) shared_ = std::make_shared<std::shared_ptr<status>>(std::move(own_));
    return *this;
  }

 private:
  std::shared_ptr<status> own_;
  std::shared_ptr<std::shared_ptr<status>> shared_;
};

/// A vector that is made inside `fuse` or `record` has a placeholder for an address, as it may never need memory.
/// Placeholders are the bits of signalling NaNs, which no real address and no usual number has.
inline constexpr std::uint64_t first_placeholder = std::uint64_t{0x7ff1} << 48;
inline constexpr std::uint64_t last_placeholder = std::uint64_t{0x7ff8} << 48;

inline bool is_placeholder(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - first_placeholder < last_placeholder - first_placeholder;
}

/// Stands for the address of a sharded sequence. Whatever tries to resolve it throws, with `refuse_sharded`.
inline constexpr std::uint64_t sharded_placeholder = last_placeholder - 1;
[[noreturn]] void refuse_sharded();

/// The real address, once a placeholder has memory. Anything else stays as it is.
void* resolve_placeholder(const void* address);

/// For an address that goes to the user. It runs the deferred work on that memory, and gives the real address.
void* take_pointer(const void* address);

/// The same, for managed memory that the host is about to touch. It also waits for that work.
void await_pointer(const void* address);

/// For a raw pointer that comes from the user, who may go on using it. It runs the deferred work on that memory.
void note_raw_pointer(const void* address);

/// What one variable holds now. Expressions share it, and so see every later assignment.
struct storage {
  std::shared_ptr<void> allocation;  ///< Empty if the memory is someone else's.
  void* data = nullptr;              ///< May be a placeholder.
  const layout* element = nullptr;   ///< Null if the memory is someone else's.
  std::int64_t length = 0;           ///< With `dynamic`, the room that there is.
  std::int64_t capacity = 0;         ///< Only a `device_vector` has one.
  std::shared_ptr<dynamic_length> dynamic;
  device where = cpu();
  bool is_pinned = false;                 ///< Host memory that a GPU may be copying.
  jit::backend* home = nullptr;           ///< The GPU whose reset would destroy the memory.
  std::shared_ptr<status> copied_status;  ///< Of what a GPU has copied to pinned memory, until the host touches it.
  status_cell last_status;                ///< Set while the contents may come from an evaluation that failed.
  std::shared_ptr<storage> moved_to;      ///< Set while the variable is moved from: its expressions follow the data.
  std::shared_ptr<const shards> parts;    ///< Set if the items are spread across ranks.

  std::int64_t size() const { return dynamic ? dynamic->get() : length; }

  /// The real address, or a placeholder while there is no memory.
  void* address() const { return is_placeholder(data) ? resolved_data() : data; }
  void* resolved_data() const;
};

using storage_ptr = std::shared_ptr<storage>;

/// An `open` view is a bare pointer: only its start is known, and any two may overlap. So its indices are not checked.
enum class view_extent : std::uint8_t { exact, open };

/// Throws unless `count` items from `first` lie within `length`.
void check_within(std::int64_t first, std::int64_t count, std::int64_t length);

/// A range of a storage, which was `whole_length` long when the range was taken.
struct view {
  storage_ptr owner;
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t whole_length = 0;
  std::shared_ptr<dynamic_length> dynamic =
      {};  ///< If set, it is the length of a whole storage, and the other two are a bound.
  view_extent reach = view_extent::exact;

  /// The storage that holds the range now. Throws if its length has changed.
  storage& current() const;
  void* address(const layout& element) const;
  view part(std::int64_t first, std::int64_t count) const;
  bool is_sharded() const;
};

/// Owns a storage with value semantics.
class variable {
 public:
  variable() = default;
  explicit variable(storage contents);
  variable(const variable&) = delete;
  variable& operator=(const variable&) = delete;
  variable(variable&& other) noexcept { *this = std::move(other); }
  variable& operator=(variable&& other) noexcept;
  ~variable() = default;

  const storage& contents() const;
  void replace(storage contents);
  void swap(variable& other) noexcept;
  /// Keeps the memory, which must have room.
  void set_length(std::int64_t length);
  /// For an iterator, which keeps no link to the variable.
  void* address() const;
  /// These two wait for a dynamic length.
  std::int64_t size() const;
  view whole() const;
  /// The same, but does not wait for a dynamic length.
  view whole_or_bound() const;
  /// For an assignment. It is -1, and does not throw, if a dynamic length comes from an evaluation that failed.
  std::int64_t size_to_overwrite() const;

 private:
  void note_taken() const;

  storage_ptr storage_ = std::make_shared<storage>();
};

/// While a program is recorded, these tell it of a variable that is used, or that is about to get other contents.
void note_use(const storage_ptr& variable);
void note_change(const storage_ptr& variable);

bool is_recording();

storage allocate(const layout& element, std::int64_t length, device where);
/// The same, but inside `fuse` or `record` it gives a placeholder.
storage reserve(const layout& element, std::int64_t length, device where);
storage allocate_zeroed(const layout& element, std::int64_t length, device where);
storage allocate_from_host(const layout& element, const void* items, std::int64_t length, device where);
storage allocate_copy(const layout& element, const view& from, device where);
storage allocate_pinned(const layout& element, std::int64_t length, device for_gpu);

/// Wraps memory that the library does not own, and finds which device it is on.
view borrow(const layout& element, const void* data, std::int64_t length, view_extent reach = view_extent::exact);

/// Whether these bytes all belong to one of the library's own allocations.
bool lies_in_one_vector(const void* first, std::size_t bytes);

/// Throws if the memory was lost when its GPU was reset.
void check_not_reset(const storage& contents);

/// Takes over memory that a user's allocator gave.
storage adopt(const layout& element, std::shared_ptr<void> memory, std::int64_t length);

/// With no GPU, all three are the host's.
enum class memory_kind : std::uint8_t { device, managed, pinned };

/// Bytes for the current device, which stay until they are given to `free_allocation`.
void* allocate_until_freed(std::size_t count, std::size_t item_bytes, memory_kind kind = memory_kind::device);
void free_allocation(const void* address);

/// Waits, and throws if the items come from a failed evaluation.
void await_contents(const layout& element, const view& items);

/// The same, but deferred work stays so, and throws its own errors when it runs.
void check_contents(const layout& element, const view& items);

/// Waits, throws likewise, and copies them to the host.
void copy_to_host(const layout& element, const view& from, void* to);
void copy_from_host(const layout& element, const void* from, const view& to);

/// The same for one item, with no wait for the device.
void set_from_host(const layout& element, const void* from, const view& to);

/// These do not wait, and give the device that does the work. The two sides of a copy may overlap.
device copy_memory(const layout& element, const view& from, const view& to);
device zero_memory(const layout& element, const view& to);

/// Waits for the calling thread's stream, and leaves the errors of evaluations to those that they belong to.
void finish_work(device where);

}  // namespace fuselage::detail
