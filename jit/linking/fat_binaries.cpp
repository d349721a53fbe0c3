#include "jit/linking/fat_binaries.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace fuselage::detail::jit {
namespace {

struct fat_header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;
};

/// The start of each image's header.
struct image_header {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t bytes;
  std::uint32_t unused[3];
  std::uint32_t architecture;
};

constexpr std::uint32_t fat_magic = 0xba55ed50;
constexpr std::uint16_t lto_kind = 8;

template <class Header>
Header header_at(const char* first) {
  Header found{};
  std::memcpy(&found, first, sizeof found);
  return found;
}

}  // namespace

std::string_view fat_binary_at(const void* first) {
  const auto header = header_at<fat_header>(static_cast<const char*>(first));
  return {static_cast<const char*>(first), header.header_bytes + header.bytes};
}

std::vector<std::string_view> linkable_fat_binaries(const void* first, const void* last) {
  constexpr std::size_t alignment = 8;
  std::vector<std::string_view> all;
  for (const char* at = static_cast<const char*>(first); at + sizeof(fat_header) <= last;) {
    const std::string_view next = header_at<fat_header>(at).magic == fat_magic ? fat_binary_at(at) : "";
    if (!next.empty() && !lto_architectures(next).empty()) all.push_back(next);
    at += std::max((next.size() + alignment - 1) / alignment * alignment, alignment);
  }
  return all;
}

std::vector<int> lto_architectures(std::string_view fat_binary) {
  std::vector<int> all;
  for (std::size_t at = header_at<fat_header>(fat_binary.data()).header_bytes; at < fat_binary.size();) {
    const auto image = header_at<image_header>(&fat_binary[at]);
    if (image.kind == lto_kind) all.push_back(static_cast<int>(image.architecture));
    at += image.header_bytes + image.bytes;
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace fuselage::detail::jit
