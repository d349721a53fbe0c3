#include "jit/cache/entry.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace fuselage::detail::jit {
namespace {

struct header {
  std::array<char, 8> magic = {'F', 'U', 'S', 'E', 'L', 'A', 'G', 'E'};
  std::uint32_t version = 1;
  kernel_resources resources;
  fusion::digest key{};
  std::uint64_t source_bytes = 0;
  std::uint64_t binary_bytes = 0;
};

static_assert(sizeof(header) == 56 && std::has_unique_object_representations_v<header>,
              "a new layout needs a new version");

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string encode(const entry& built) {
  const header front{.resources = built.resources,
                     .key = built.key,
                     .source_bytes = built.source.size(),
                     .binary_bytes = built.binary.size()};
  std::string bytes = std::string(bytes_of(front)) + built.source + built.binary;
  return bytes += bytes_of(fusion::digest_of(bytes));
}

std::optional<entry> decode(std::string_view bytes) {
  if (bytes.size() < sizeof(header) + sizeof(fusion::digest)) return std::nullopt;
  std::string_view body = bytes.substr(0, bytes.size() - sizeof(fusion::digest));
  if (bytes.substr(body.size()) != bytes_of(fusion::digest_of(body))) return std::nullopt;

  header front;
  std::memcpy(&front, body.data(), sizeof front);
  body.remove_prefix(sizeof front);
  if (front.magic != header().magic || front.version != header().version) return std::nullopt;
  if (front.source_bytes > body.size() || front.binary_bytes != body.size() - front.source_bytes) return std::nullopt;
  return entry{front.key, front.resources, std::string(body.substr(0, front.source_bytes)),
               std::string(body.substr(front.source_bytes))};
}

}  // namespace fuselage::detail::jit
