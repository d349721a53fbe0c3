// What fails on one rank fails on all, and the communicator goes on working.
#include <csignal>

#include "ranks.hpp"

namespace {

bool is_last_rank() { return world().rank() == world().size() - 1; }

/// One item on each rank.
fl::vector<std::int64_t> ones_but_last(std::int64_t last) {
  return fl::mpi::shard(world(), fl::vector<std::int64_t>{is_last_rank() ? last : 1});
}

void check_still_works() {
  CHECK_NOTHROW(fl::wait());
  CHECK((ones_but_last(1) | fl::sum()).get() == world().size());
}

}  // namespace

TEST_CASE("running out of memory on one rank is thrown on all") {
  const auto counts = ones_but_last(std::int64_t{1} << 50);
  CHECK_THROWS_AS(fl::eval(counts | fl::expand(counts)), fl::out_of_memory);
  check_still_works();
}

TEST_CASE("an error before an exchange is thrown on all, and names its rank") {
  const fl::vector<int> table{10, 20};
  const auto run = [&] {
    fl::eval(table | fl::gather(ones_but_last(2)) | fl::stencil(fl::edge::clamp, 0) | fl::reverse());
  };
  const std::string message = message_of<fl::out_of_range>(run);
  CHECK_MENTIONS(message, "index");
  CHECK(message.starts_with("rank " + std::to_string(world().size() - 1) + ": ") == (world().size() > 1));
  check_still_works();
}

TEST_CASE("ranks that evaluate different pipelines get an error") {
  if (world().size() == 1) return;
  const auto x = ones_but_last(1);
  const auto differs = [](const auto& usual, const auto& on_last) {
    CHECK_MENTIONS(message_of([&] { is_last_rank() ? on_last() : usual(); }), "evaluate different pipelines");
  };
  differs([&] { (x | fl::sum()).get(); }, [&] { (x | fl::max()).get(); });
  differs([&] { fl::eval(x + 1); }, [&] { fl::eval(x + 2); });
  differs([&] { fl::eval(x + 1); }, [&] { fl::eval(x | fl::reverse()); });
  differs([&] { fl::eval(x + 1); }, [&] { ones_but_last(1); });
  differs([&] { fl::mpi::all_gather(x); }, [&] { fl::mpi::rebalance(x); });
  check_still_works();
}

TEST_CASE("a rank that evaluates alone gets an error once the others are done") {
  const auto x = fl::mpi::shard(fl::mpi::communicator(MPI_COMM_WORLD), fl::vector<std::int64_t>{1});
  if (world().rank() != 0 || world().size() == 1) return;
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_MENTIONS(message_of([&] { (x | fl::sum()).get(); }), "rank 1 has finished with its communicator");
}

TEST_CASE("shards of two communicators do not mix, and each keeps to its own ranks") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world().rank() % 2, 0, &half);
  const fl::mpi::communicator some(half);
  MPI_Comm_free(&half);
  const auto x = fl::mpi::shard(some, fl::vector<std::int64_t>{1});
  CHECK((x | fl::sum()).get() == (world().size() + 1 - world().rank() % 2) / 2);
  CHECK_MENTIONS(message_of([&] { fl::eval(x | fl::sum(), ones_but_last(1) | fl::sum()); }),
                 "two fl::mpi::communicator");
  CHECK_MENTIONS(message_of([] { fl::mpi::communicator{MPI_COMM_NULL}; }), "MPI_COMM_NULL");
  check_still_works();
}

// scripts/ranks.sh runs each of these as a job of its own.

TEST_CASE("ranks end MPI" * doctest::skip()) {
  const auto x = ones_but_last(1);
  if (is_last_rank()) CHECK_MENTIONS(message_of([&] { (x | fl::sum()).get(); }), "rank 0 has finished");
  MPI_Finalize();
  CHECK_MENTIONS(message_of([&] { (x | fl::sum()).get(); }), "after MPI_Finalize");
}

TEST_CASE("a rank is killed" * doctest::skip()) {
  const auto x = ones_but_last(1);
  if (is_last_rank()) std::raise(SIGKILL);
  CHECK((x | fl::sum()).get() < 0);
}

TEST_CASE("a rank exits with a failure" * doctest::skip()) {
  const auto x = ones_but_last(1);
  if (is_last_rank()) std::exit(3);
  CHECK((x | fl::sum()).get() < 0);
}
