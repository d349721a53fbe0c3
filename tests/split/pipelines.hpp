// Random pipelines of the stages that can be split. Each is evaluated in parts, and must equal its result on one
// device. PIPELINES says how many to try, FIRST_PIPELINE the seed of the first, and MOST_STAGES how long they are.
#pragma once

#include <cstdint>
#include <functional>
#include <fuselage/fuselage.hpp>
#include <random>
#include <string>
#include <vector>

namespace split_test {

using items = fuselage::expr<unsigned>;

struct stage {
  const char* name;
  /// `k` is from 2 to 9.
  items (*apply)(const items& x, unsigned k);
  bool is_for_ranks = false;        ///< Chunks refuse it.
  bool is_first_in_chunks = false;  ///< They take it only straight after their input.
};

const std::vector<stage>& all_stages();

struct pipeline {
  std::vector<const stage*> stages;
  unsigned k;

  items operator()(items x) const;
  std::string name() const;
};

/// Calls `check` on each pipeline that the environment asks for, with a generator for its own choices.
void each_random_pipeline(bool is_for_ranks, const std::function<void(const pipeline&, std::mt19937&)>& check);

/// Short runs of equal items come often.
std::vector<unsigned> random_items(std::int64_t length, std::mt19937& bits);

}  // namespace split_test
