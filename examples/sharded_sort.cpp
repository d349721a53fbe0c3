// Usage: mpirun -n RANKS sharded_sort. Sorts keys that are spread across the ranks, and crowded near 0.
#include <fuselage/fuselage.hpp>
#include <fuselage/mpi.hpp>
#include <iostream>

namespace fl = fuselage;

int main() try {
  const fl::mpi::communicator world(MPI_COMM_WORLD);
  const auto skewed = fl::cast<int>(fl::exp(20 * fl::random::uniform<float>(4 << 20, /*seed=*/1)));
  const fl::vector<int> keys = fl::mpi::distribute(world, skewed);
  const fl::vector<int> sorted = keys | fl::sort();

  const auto [descents, lost] =
      fl::eval(sorted | fl::adjacent(fl::greater) | fl::sum(), (keys | fl::sum()) - (sorted | fl::sum()));
  const bool is_right = descents.get() == 0 && lost.get() == 0;

  // One item from each rank makes a sharded sequence too.
  const fl::vector<int> own = fl::mpi::local(sorted);
  const auto lengths = fl::mpi::all_gather(fl::mpi::shard(world, fl::vector<std::int64_t>{own.size()}));
  if (world.rank() == 0)
    std::cout << (is_right ? "Sorted " : "Failed to sort ") << sorted.size() << " keys, into shards of " << lengths
              << '\n';
  return is_right ? 0 : 1;
} catch (const fl::error& failure) {
  std::cerr << "sharded_sort: " << failure.what() << '\n';
  return 1;
}
