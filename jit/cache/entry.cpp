#include "jit/cache/entry.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace fuselage::detail::jit {
namespace {

constexpr std::array texts{&entry::name, &entry::target, &entry::source, &entry::binary};

struct header {
  std::array<char, 8> magic = {'F', 'U', 'S', 'E', 'L', 'A', 'G', 'E'};
  std::uint32_t version = 1;
  kernel_resources resources;
  fusion::digest key{};
  std::array<std::uint64_t, texts.size()> lengths{};
};

static_assert(sizeof(header) == 72 && std::has_unique_object_representations_v<header>,
              "a new layout needs a new version");

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string encode(const entry& built) {
  header front{.resources = built.resources, .key = built.key};
  for (std::size_t k = 0; k < texts.size(); ++k) front.lengths[k] = (built.*texts[k]).size();
  std::string bytes(bytes_of(front));
  for (const auto text : texts) bytes += built.*text;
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
  entry read;
  read.key = front.key;
  read.resources = front.resources;
  for (std::size_t k = 0; k < texts.size(); ++k) {
    if (front.lengths[k] > body.size()) return std::nullopt;
    read.*texts[k] = body.substr(0, front.lengths[k]);
    body.remove_prefix(front.lengths[k]);
  }
  return body.empty() ? std::optional(std::move(read)) : std::nullopt;
}

}  // namespace fuselage::detail::jit
