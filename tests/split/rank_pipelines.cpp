// Pipelines on shards, against the same on one device.
#include "pipelines.hpp"
#include "ranks.hpp"

namespace split_test {
namespace {

void check_on_shards(const pipeline& stages, std::int64_t length, std::mt19937& bits) {
  INFO(stages.name(), ", on ", length, " items, as rank ", world().rank(), " of ", world().size());
  const std::vector<unsigned> host = random_items(length, bits);
  std::vector<unsigned> got;
  CHECK_NOTHROW(got = gathered(fl::eval(stages(randomly_sharded(host, bits)))));
  CHECK(first_difference(got, stages(fl::vector<unsigned>(host)).to_host()) == -1);
}

}  // namespace

TEST_CASE("each stage gives on shards what it gives on one device") {
  std::mt19937 bits(1);
  for (const stage& each : all_stages()) check_on_shards({{&each}, 3}, 3000, bits);
}

TEST_CASE("random pipelines give on shards what they give on one device") {
  each_random_pipeline(true, [](const pipeline& stages, std::mt19937& bits) {
    check_on_shards(stages, bits() % 40, bits);
    check_on_shards(stages, bits() % 20'000, bits);
  });
}

}  // namespace split_test
