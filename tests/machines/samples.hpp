// One pipeline for each skeleton and each kind of sort, merge and bins, to try on every compiler and GPU that the
// README names.
#pragma once

#include <functional>
#include <fuselage/plan.hpp>
#include <string>
#include <vector>

struct sample {
  std::string name;
  fuselage::plan planned;
  std::function<bool()> is_right;  ///< Runs it on the default device.
};

std::vector<sample> skeleton_samples();

/// It is kept apart, as the stand-in driver has no clusters.
sample cluster_sample();

/// Folds of 1 KiB elements, whose __shared__ variables leave a small GPU little room. They take long to compile.
std::vector<sample> large_element_samples();

/// Prints each verdict, and gives the number of wrong results.
int count_wrong(const std::vector<sample>& samples);
