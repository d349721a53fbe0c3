#include <fmt/core.h>

#include <fuselage/detail/storage.hpp>
#include <fuselage/error.hpp>
#include <utility>

namespace fuselage::detail {
namespace {

/// The vector has been assigned to since, so an error in its old contents is no longer its own.
std::int64_t length_when_taken(dynamic_length& old) {
  try {
    return old.get();
  } catch (const error& failure) {
    throw size_mismatch(fmt::format(
        "a vector has been assigned to since an expression was taken from it. Take it again. Its length then is "
        "unknown, because {}",
        failure.what()));
  }
}

}  // namespace

storage& view::current() const {
  storage* now = owner.get();
  while (now->moved_to) now = now->moved_to.get();
  if (now->dynamic == dynamic && now->length == whole_length) return *now;
  const std::int64_t taken = dynamic ? length_when_taken(*dynamic) : whole_length;
  if (now->size() != taken) {
    throw size_mismatch(fmt::format(
        "a vector had {} items when an expression or span was taken from it, and now has {}. Take it again.", taken,
        now->size()));
  }
  return *now;
}

bool view::is_sharded() const {
  const storage* now = owner.get();
  while (now->moved_to) now = now->moved_to.get();
  return now->parts != nullptr;
}

void* view::address(const layout& element) const {
  return static_cast<char*>(current().address()) + offset * element.size;
}

void check_within(std::int64_t first, std::int64_t count, std::int64_t length) {
  if (first < 0 || count < 0 || first > length || count > length - first) {
    throw out_of_range(
        count == 1 ? fmt::format("index {} is outside a sequence of {} items. Check it against size().", first, length)
                   : fmt::format("{} items from index {} are not within {} items. Check them against size().", count,
                                 first, length));
  }
}

view view::part(std::int64_t first, std::int64_t count) const {
  check_within(first, count, length);
  return {owner, offset + first, count, whole_length};
}

variable::variable(storage contents) { replace(std::move(contents)); }

variable& variable::operator=(variable&& other) noexcept {
  if (this == &other) return *this;
  other.note_taken();
  note_change(other.storage_);
  replace(std::exchange(*other.storage_, {}));
  if (other.storage_.use_count() > 1) other.storage_->moved_to = storage_;
  return *this;
}

const storage& variable::contents() const { return *storage_; }

void variable::replace(storage contents) {
  note_change(storage_);
  contents.moved_to = nullptr;
  *storage_ = std::move(contents);
}

void variable::swap(variable& other) noexcept {
  note_taken();
  other.note_taken();
  storage own = *storage_;
  replace(*other.storage_);
  other.replace(std::move(own));
}

/// A recording follows memory from one variable to another by its address, which an empty one may lack.
void variable::note_taken() const {
  if (storage_->length == 0) note_use(storage_);
}

std::int64_t variable::size() const {
  note_use(storage_);
  return storage_->size();
}

void variable::set_length(std::int64_t length) {
  note_change(storage_);
  storage_->length = length;
}

void* variable::address() const {
  note_use(storage_);
  check_not_reset(*storage_);  // This is the last place that can tell.
  return storage_->address();
}

view variable::whole() const {
  if (storage_->moved_to) return {std::make_shared<storage>()};
  const std::int64_t length = size();
  return {storage_, 0, length, length};
}

std::int64_t variable::size_to_overwrite() const {
  try {
    return storage_->size();
  } catch (const error&) {
    return -1;
  }
}

view variable::whole_or_bound() const {
  if (storage_->moved_to) return whole();
  // Unlike `whole`, this tells a recording of no use: the statement that takes the view does so.
  if (!storage_->dynamic || storage_->dynamic->known >= 0) return {storage_, 0, storage_->size(), storage_->size()};
  return {storage_, 0, storage_->length, storage_->length, storage_->dynamic};
}

}  // namespace fuselage::detail
