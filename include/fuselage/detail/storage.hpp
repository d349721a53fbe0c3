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
struct outcome;

/// The length of a filtered result, which stays on the device until the host asks for it.
struct late_length {
  std::shared_ptr<const node> count;     ///< An input scalar.
  std::atomic<std::int64_t> known = -1;  ///< Once it has been read.

  /// Waits the first time, and throws if the count comes from a failed evaluation.
  std::int64_t get();
};

/// What one variable holds now. Expressions share it, and so see every later assignment.
struct storage {
  std::shared_ptr<void> allocation;  ///< Empty if the memory is someone else's.
  void* data = nullptr;
  std::int64_t length = 0;  ///< With `late`, the room that there is.
  std::shared_ptr<late_length> late;
  device where = cpu();
  std::shared_ptr<outcome> history;   ///< Set while the contents may come from an evaluation that failed.
  std::shared_ptr<storage> moved_to;  ///< Set while the variable is moved from: its expressions follow the data.

  std::int64_t size() const { return late ? late->get() : length; }
};

using storage_ptr = std::shared_ptr<storage>;

/// A range of a storage, which was `whole_length` long when the range was taken.
struct view {
  storage_ptr owner;
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t whole_length = 0;
  std::shared_ptr<late_length> late =
      {};  ///< If set, it is the length of a whole storage, and the other two are a bound.

  /// The storage that holds the range now. Throws if its length has changed.
  storage& current() const;
  void* address(const layout& element) const;
  view part(std::int64_t first, std::int64_t count) const;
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
  view whole() const;
  /// The same, but does not wait for a late length.
  view whole_or_bound() const;

 private:
  storage_ptr storage_ = std::make_shared<storage>();
};

storage allocate(const layout& element, std::int64_t length, device where);
storage allocate_zeroed(const layout& element, std::int64_t length, device where);
storage allocate_from_host(const layout& element, const void* items, std::int64_t length, device where);
storage allocate_copy(const layout& element, const view& from, device where);

/// Wraps memory that the library does not own, and finds which device it is on.
view borrow(const layout& element, const void* data, std::int64_t length);

/// Waits, throws if the contents come from a failed evaluation, and copies them to the host.
void copy_to_host(const layout& element, const view& from, void* to);
void copy_from_host(const layout& element, const void* from, const view& to);

}  // namespace fuselage::detail
