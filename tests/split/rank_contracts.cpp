// What shards promise beside equal results: where items lie, stores, tensors, balance and plans.
#include <numeric>
#include <sstream>

#include "ranks.hpp"

namespace {

/// The most items that any rank has.
template <class X>
std::int64_t longest_shard(const X& x) {
  std::int64_t length = fl::mpi::local(x).size();
  MPI_Allreduce(MPI_IN_PLACE, &length, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return length;
}

std::int64_t bytes_sent(const fl::plan& planned) {
  std::int64_t all = 0;
  for (const fl::planned_transfer& each : planned.transfers()) all += each.bytes;
  return all;
}

}  // namespace

TEST_CASE("distribute and rebalance give even shards, in order") {
  const fl::vector<int> x = fl::mpi::distribute(world(), fl::iota<int>(1'001));
  CHECK(x.size() == 1'001);
  CHECK(longest_shard(x) == 1'000 / world().size() + 1);
  CHECK(fl::mpi::local(x)[0] == fl::mpi::first_position(x));

  const auto front = x | fl::filter([](auto v) { return v < 120; });
  CHECK(longest_shard(front) == 120);
  CHECK(longest_shard(fl::mpi::rebalance(front)) == 120 / world().size());
  CHECK(gathered(fl::mpi::rebalance(front)) == fl::iota<int>(120).to_host());
}

TEST_CASE("stores reach shards that lie otherwise, and read the values from before them") {
  std::mt19937 bits(2);
  fl::vector<int> x = randomly_sharded(ints{1, 2, 3, 4, 5, 6, 7}, bits);
  fl::vector<int> y = randomly_sharded(ints(7), bits);
  const std::int64_t first = fl::mpi::first_position(y);
  y = x + 1;
  CHECK(gathered(y) == ints{2, 3, 4, 5, 6, 7, 8});
  CHECK(fl::mpi::first_position(y) == first);

  x = x | fl::reverse();
  fl::eval(fl::span(x).subspan(0, 5) | fl::store(fl::span(x).subspan(2, 5)));
  CHECK(gathered(x) == ints{7, 6, 7, 6, 5, 4, 3});

  const auto odd = x | fl::filter([](auto v) { return v % 2 == 1; });
  CHECK((odd | fl::store_prefix(y)).get() == 4);
  CHECK(gathered(y) == ints{7, 7, 5, 3, 6, 7, 8});
  CHECK_THROWS_AS((odd | fl::store_prefix(fl::span(y).subspan(0, 3))).get(), fl::size_mismatch);

  fl::vector<int> whole(7);
  fl::eval(fl::zip(x, x + 1) | fl::store(whole, y));
  CHECK(whole.to_host() == gathered(x));
  CHECK(gathered(y) == ints{8, 7, 8, 7, 6, 5, 4});
}

TEST_CASE("a sharded span is the user's own memory, and a copy of a vector is sharded too") {
  fl::vector<int> own(world().rank() + 1, 5);
  const fl::span<int> all = fl::mpi::shard(world(), fl::span(own));
  fl::eval((all + 1) | fl::store(all));
  CHECK(own.to_host() == ints(own.size(), 6));

  fl::vector<int> x = all + 1;
  const fl::vector<int> copy = x;
  x = x + 1;
  CHECK(gathered(copy) == ints(all.size(), 7));
  CHECK_MENTIONS(message_of([&] { copy.to_host(); }), "fl::mpi::all_gather");
  CHECK_MENTIONS(message_of([&] { x.data(); }), "fl::mpi::local");
}

TEST_CASE("tensors shard on their first axis, and a chain of stencils takes its halos") {
  const fl::shape extents{5, 3, 4};
  const fl::tensor<int, 3> whole(extents, random_items(60));
  const fl::tensor<int, 3> x = fl::mpi::distribute(world(), whole);
  CHECK(x.shape() == extents);
  CHECK(longest_shard(x) == (4 / world().size() + 1) * 12);
  CHECK(fl::mpi::shard(world(), fl::mpi::local(x)).shape() == extents);

  const auto step = fl::stencil(fl::edge::wrap, fl::offset{-1, 0, 1}, fl::offset{1, 1, 0}) | fl::map(fl::minus);
  CHECK(gathered(x | step | step) == (whole | step | step).to_host());
  if (world().size() == 1) return;
  const fl::tensor<int, 2> odd_one(fl::shape{1, world().rank() == 1 ? 3 : 2});
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { fl::mpi::shard(world(), odd_one); }), "all extents but the first");
}

TEST_CASE("a chain of stencils is one kernel on a shard's own items, and may store over them") {
  const fl::tensor<int, 2> whole(fl::shape{100, 64}, random_items(6'400));
  fl::tensor<int, 2> x = fl::mpi::distribute(world(), whole);
  fl::tensor<int, 2> y = x;
  const auto step = fl::stencil(fl::edge::clamp, fl::offset{-1, 1}, fl::offset{1, 0}) | fl::map(fl::minus);
  const fl::plan planned = fl::explain(x | step | step | fl::store(y));
  const auto is_long = [](const fl::planned_kernel& each) { return each.bytes_moved() > 6'400 * 4 / world().size(); };
  CHECK(std::ranges::count_if(planned.kernels(), is_long) == 1);

  const ints expected = (whole | step | step).to_host();
  y = x | step | step;
  x = x | step | step;
  CHECK(gathered(y) == expected);
  CHECK(gathered(x) == expected);
}

TEST_CASE("a store through a view reaches the ranks that have its rows") {
  const auto relax = [](fl::tensor<int, 2>& x) {
    const fl::tensor_span<int, 2> all(x);
    const auto step = fl::stencil(fl::edge::valid, fl::offset{-1, 1}, fl::offset{1, -1}) | fl::map(fl::plus);
    fl::eval(x | step | fl::store(all.slice(0, 1, 9).slice(1, 1, 5)));
    fl::eval((all.slice(0, 9, 10).slice(1, 0, 3) + 1) | fl::store(all.slice(0, 0, 1).slice(1, 0, 6, 2)));
  };
  fl::tensor<int, 2> whole(fl::shape{10, 6}, random_items(60));
  fl::tensor<int, 2> x = fl::mpi::distribute(world(), whole);
  relax(whole);
  relax(x);
  CHECK(gathered(x) == whole.to_host());

  fl::tensor<int, 2> wide(fl::shape{10, 12});
  const auto odd_columns = fl::tensor_span<int, 2>(wide).slice(1, 1, 12, 2);
  fl::eval(x | fl::store(odd_columns));
  CHECK(odd_columns.to_host() == whole.to_host());
}

TEST_CASE("sorts and groups stay balanced on skewed keys") {
  constexpr int length = 60'000;
  const std::int64_t fair = length / world().size();
  // All start on one rank. Half of them are equal, and the rest are crowded at one end.
  ints keys(world().rank() == 0 ? length : 0);
  for (int k = 0; k < std::ssize(keys); ++k) keys[k] = k % 2 == 0 ? 7 : k < 100 ? k << 20 : k;
  const fl::vector<int> x = fl::mpi::shard(world(), fl::vector<int>(keys));
  CHECK((x | fl::sort() | fl::adjacent(fl::minus) | fl::max()).get() == 0);
  CHECK(longest_shard(x | fl::sort()) < fair * 1.2);
  CHECK(longest_shard(x | fl::group_by(x, fl::plus)) < fair * 0.6);
}

TEST_CASE("float folds give the same bits on every run and every rank") {
  const fl::vector<float> x = fl::mpi::distribute(world(), fl::random::uniform<float>(100'000, 1));
  const float sum = (x | fl::sum()).get();
  CHECK(identical(sum, (x | fl::sum()).get()));
  float of_first_rank = sum;
  MPI_Bcast(&of_first_rank, 1, MPI_FLOAT, 0, MPI_COMM_WORLD);
  CHECK(identical(sum, of_first_rank));
  CHECK(sum == doctest::Approx((fl::random::uniform<float>(100'000, 1) | fl::sum()).get()).epsilon(1e-5));
}

TEST_CASE("an effect runs once for each item, on the rank that has it") {
  const fl::vector<int> x = fl::mpi::distribute(world(), fl::iota<int>(600));
  fl::vector<int> out = x * 0;
  fl::fuse([&] {
    out = x + 1;
    CHECK((out | fl::sum()).get() == 180'300);
  });
  fl::vector<int> count(1);
  const fl::span to(count);
  const auto add = fl::for_each([=](auto) { fl::atomic_add(to[0], 1); });
  fl::eval(fl::mpi::local(x) | add);
  CHECK(count[0] == 600 / world().size());
  if (world().size() > 1) CHECK_MENTIONS(message_of([&] { fl::eval(x | add); }), "only one rank's copy of its table");
}

TEST_CASE("a plan shows each collective, and those of folds do not grow with the length") {
  const fl::vector<int> few = fl::mpi::distribute(world(), fl::iota<int>(1'000));
  const fl::vector<int> many = fl::mpi::distribute(world(), fl::iota<int>(1'000'000));
  const auto plan_for = [](const fl::vector<int>& x) {
    const auto wealth = x | fl::scan(fl::plus);
    return fl::explain(((wealth | fl::scan(fl::maximum)) - wealth) | fl::max(), x | fl::sum());
  };
  if (world().size() == 1) {
    CHECK(plan_for(many).transfers().empty());
    CHECK(plan_for(many).kernels().size() == 1);
    return;
  }
  // One for each of the two rounds of scans, one for the last reduction, and one that ends the evaluation.
  CHECK(plan_for(many).transfers().size() == 4);
  CHECK(bytes_sent(plan_for(many)) == bytes_sent(plan_for(few)));
  CHECK(bytes_sent(fl::explain(many | fl::stencil(fl::edge::clamp, -1, 1))) < 2'000);

  std::ostringstream text;
  text << fl::explain(many | fl::sort());
  CHECK(occurrences(text.str(), "exchange of sort's items by ") == 1);
  CHECK(bytes_sent(fl::explain(many | fl::sort())) > 4'000'000 / world().size() / 3);
}

TEST_CASE("a stage that cannot be split across ranks names the way out") {
  const fl::vector<int> x = fl::mpi::distribute(world(), fl::iota<int>(100));
  const auto refusal = [](const auto& value) { return message_of([&] { fl::eval(value); }); };
  CHECK_MENTIONS(refusal(fl::merge(x, x)), "merge cannot be split across ranks. Give every rank all of its input");
  CHECK_MENTIONS(refusal(x | fl::shuffle(1)), "cannot be split across ranks");
  CHECK_MENTIONS(message_of([&] { fl::record([&] { fl::eval(x + 1); }); }), "cannot be recorded");
  CHECK_MENTIONS(message_of([&] { fl::eval(x + 1, fl::in_chunks(fl::default_device(), 1 << 20)); }),
                 "is given sharded items");
  if (world().size() == 1) return;
  CHECK_MENTIONS(refusal(x | fl::gather(x)), "cannot be split across ranks");
  CHECK_MENTIONS(refusal(x | fl::reshape(fl::shape{10, 10}) | fl::transpose()), "moves or repeats the first axis");
}
