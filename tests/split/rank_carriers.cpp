// What carries items between the ranks. CARRIER, if it is set, is what a plan must call it.
#include <omp.h>

#include <fuselage/detail/shards.hpp>

#include "ranks.hpp"

TEST_SUITE_BEGIN("carriers");

// A pipeline on one rank exchanges nothing, so this is how one GPU comes to run NCCL.
TEST_CASE("an exchange brings each rank its bytes, from itself too") {
  fl::detail::ranks& all = *fl::detail::access::nodes(world());
  const fl::device where = fl::default_device();
  if (const char* expected = std::getenv("CARRIER")) CHECK(all.carrier(where) == std::string(expected));

  // Some messages are empty, and some are longer than the buffer through which MPI takes a GPU's.
  const auto length_from = [](int sender, int receiver) { return (sender + 2 * receiver + 1) % 3 * 1'100'000; };
  std::vector<fl::vector<int>> outgoing;
  std::vector<fl::vector<int>> incoming;
  std::vector<fl::detail::ranks::message> sent;
  std::vector<fl::detail::ranks::message> received;
  const auto message_of = [](fl::vector<int>& items) {
    return fl::detail::ranks::message{items.data(), items.size() * sizeof(int)};
  };
  const auto items_from = [&](int sender, int receiver) {
    return fl::iota<int>(length_from(sender, receiver)) * 64 + (8 * sender + receiver);
  };
  for (int peer = 0; peer < all.size(); ++peer) {
    sent.push_back(message_of(outgoing.emplace_back(items_from(all.rank(), peer))));
    received.push_back(message_of(incoming.emplace_back(length_from(peer, all.rank()))));
  }
  all.exchange(sent, received, where);
  for (int peer = 0; peer < all.size(); ++peer)
    CHECK(first_difference(incoming[peer].to_host(), items_from(peer, all.rank()).to_host()) == -1);
}

TEST_CASE("each rank takes the GPU that has its number, and its share of the cores") {
  const int rank = world().rank();
  if (fl::default_device().is_gpu()) CHECK(fl::default_device() == fl::gpu(rank % fl::gpu_count()));
  CHECK(fl::mpi::shard(world(), fl::vector<int>{1}).where() == fl::default_device());
  if (std::getenv("OMP_NUM_THREADS") == nullptr)
    CHECK(omp_get_max_threads() == std::max(omp_get_num_procs() / world().size(), 1));
}

TEST_SUITE_END();

TEST_CASE("a message may be longer than 2^31 bytes" * doctest::test_suite("large")) {
  constexpr std::int64_t length = (std::int64_t{1} << 28) + 5;
  const bool is_sender = world().rank() == 0;
  const bool is_receiver = world().rank() == world().size() - 1;
  const auto from = fl::mpi::shard(world(), fl::vector<std::int64_t>(fl::iota(is_sender ? length : 0)));
  auto to = fl::mpi::shard(world(), fl::vector<std::int64_t>(is_receiver ? length : 0));
  fl::eval(from | fl::store(to));
  CHECK(((to == fl::iota(length)) | fl::all()).get());
}
