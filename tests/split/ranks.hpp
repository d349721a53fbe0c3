// What the cases that run on ranks share. All ranks draw the same random numbers.
#pragma once

#include <algorithm>
#include <fuselage/mpi.hpp>
#include <random>
#include <vector>

#include "tests/suite/checks.hpp"

inline const fl::mpi::communicator& world() {
  static const fl::mpi::communicator all(MPI_COMM_WORLD);
  return all;
}

/// Cuts the items at random places, so that shards are uneven and often empty.
template <class T>
fl::vector<T> randomly_sharded(const std::vector<T>& all, std::mt19937& bits) {
  std::vector<std::size_t> cuts{0, all.size()};
  for (int k = 1; k < world().size(); ++k)
    cuts.push_back(bits() % 5 == 0 ? cuts[bits() % cuts.size()] : bits() % (all.size() + 1));
  std::sort(cuts.begin(), cuts.end());
  return fl::mpi::shard(
      world(), fl::vector<T>(std::vector(all.data() + cuts[world().rank()], all.data() + cuts[world().rank() + 1])));
}

template <class X>
auto gathered(const X& x) {
  return fl::mpi::all_gather(x).to_host();
}
