// The format of a cache entry. tests/scripts/cache.sh tests the cache as programs meet it.
#include "checks.hpp"
#include "jit/cache/entry.hpp"

namespace jit = fl::detail::jit;

namespace {

const jit::entry sample{{1, 2}, {3, 4, 5}, "name", "cpu", "source", {"bi\0n", 4}};

std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  return bytes;
}

}  // namespace

TEST_CASE("an entry of format 1 stays readable") {
  const std::optional<jit::entry> read =
      jit::decode(from_hex("465553454c41474501000000030000000400000005000000010000000000000002000000000000000400"
                           "0000000000000300000000000000060000000000000004000000000000006e616d65637075736f757263"
                           "656269006e263566617051260b1f8c51a6f99439b8"));
  REQUIRE(read);
  CHECK(read->key == sample.key);
  CHECK(read->resources.registers == 3);
  CHECK(read->resources.spill_bytes == 4);
  CHECK(read->resources.shared_bytes == 5);
  CHECK(read->name == sample.name);
  CHECK(read->target == sample.target);
  CHECK(read->source == sample.source);
  CHECK(read->binary == sample.binary);
}

TEST_CASE("an entry that is cut, extended or has any bit flipped is refused") {
  const std::string whole = jit::encode(sample);
  REQUIRE(jit::decode(whole));
  CHECK_FALSE(jit::decode(whole + '\0'));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    CHECK_FALSE(jit::decode(whole.substr(0, at)));
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
      CHECK_FALSE(jit::decode(flipped));
    }
  }
}
