// Pipelines in chunks of many sizes, against the same on one device.
#include "pipelines.hpp"
#include "tests/suite/checks.hpp"

namespace split_test {
namespace {

void check_in_chunks(const pipeline& stages, std::int64_t length, std::int64_t chunk_items, std::mt19937& bits) {
  INFO(stages.name(), ", on ", length, " items in chunks of ", chunk_items);
  const std::vector<unsigned> host = random_items(length, bits);
  auto chunks = fl::in_chunks(fl::default_device(), 1 << 28);
  chunks.chunk_items = chunk_items;
  std::vector<unsigned> got;
  CHECK_NOTHROW(got = fl::eval(stages(fl::span(host)), chunks).to_host());
  CHECK(first_difference(got, stages(fl::vector<unsigned>(host)).to_host()) == -1);
}

}  // namespace

TEST_CASE("each stage gives in chunks what it gives on one device") {
  std::mt19937 bits(1);
  for (const stage& each : all_stages()) {
    if (each.is_for_ranks) continue;
    check_in_chunks({{&each}, 3}, 3000, 256, bits);
  }
}

TEST_CASE("random pipelines give in chunks what they give on one device") {
  each_random_pipeline(false, [](const pipeline& stages, std::mt19937& bits) {
    check_in_chunks(stages, bits() % 40, 1 + bits() % 8, bits);
    check_in_chunks(stages, bits() % 5000, 20 + bits() % 2000, bits);
  });
}

}  // namespace split_test
