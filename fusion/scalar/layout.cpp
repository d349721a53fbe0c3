#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/error.hpp>
#include <map>
#include <mutex>
#include <utility>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail {

const layout* intern(const layout& element) {
  std::vector<std::uint32_t> key{element.size, element.alignment};
  for (const field& leaf : element.fields) {
    const std::uint32_t size = fusion::size_of(leaf.of);
    if (size > element.alignment || leaf.offset % size != 0) {
      throw error("a packed struct cannot be an element, as a GPU cannot load its members. Remove the packing.");
    }
    key.insert(key.end(), {static_cast<std::uint32_t>(leaf.of), leaf.offset});
  }
  static std::mutex lock;
  static auto& known = *new std::map<std::vector<std::uint32_t>, layout>;  // Static vectors may outlive any destructor.
  const std::scoped_lock held(lock);
  return &known.try_emplace(std::move(key), element).first->second;
}

}  // namespace fuselage::detail
