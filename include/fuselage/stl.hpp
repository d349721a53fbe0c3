// Thrust's algorithms, iterators, containers and functors, in `fuselage::stl`. docs/porting.md lists the differences.
#pragma once

#include <fuselage/fuselage.hpp>
#include <fuselage/stl/algorithms/compaction.hpp>
#include <fuselage/stl/algorithms/copying.hpp>
#include <fuselage/stl/algorithms/elementwise.hpp>
#include <fuselage/stl/algorithms/generating.hpp>
#include <fuselage/stl/algorithms/merging.hpp>
#include <fuselage/stl/algorithms/reductions.hpp>
#include <fuselage/stl/algorithms/scans.hpp>
#include <fuselage/stl/algorithms/searching.hpp>
#include <fuselage/stl/algorithms/sorting.hpp>
#include <fuselage/stl/device_vector.hpp>
#include <fuselage/stl/execution_policy.hpp>
#include <fuselage/stl/functional.hpp>
#include <fuselage/stl/host_vector.hpp>
#include <fuselage/stl/iterators/of_expr.hpp>
#include <fuselage/stl/iterators/sources.hpp>
#include <fuselage/stl/iterators/transforms.hpp>
#include <fuselage/stl/iterators/views.hpp>
#include <fuselage/stl/iterators/zip.hpp>
#include <fuselage/stl/memory.hpp>
#include <fuselage/stl/placeholders.hpp>
#include <fuselage/stl/random.hpp>
#include <fuselage/stl/tuple.hpp>

namespace fuselage::stl {

using fuselage::complex;

}  // namespace fuselage::stl
