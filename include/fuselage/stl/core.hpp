// The part of `fuselage::stl` that nearly every program uses: algorithms, iterators, vectors and functors.
#pragma once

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
#include <fuselage/stl/iterators/sources.hpp>
#include <fuselage/stl/iterators/transforms.hpp>
#include <fuselage/stl/iterators/traversal.hpp>
#include <fuselage/stl/iterators/views.hpp>
#include <fuselage/stl/iterators/zip.hpp>
#include <fuselage/stl/memory.hpp>
#include <fuselage/stl/placeholders.hpp>
#include <fuselage/stl/system_error.hpp>
#include <fuselage/stl/tuple.hpp>
