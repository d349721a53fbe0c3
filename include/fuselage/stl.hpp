// Thrust's algorithms, iterators, containers and functors, in `fuselage::stl`. docs/porting.md lists the differences.
#pragma once

#include <fuselage/fuselage.hpp>
#include <fuselage/stl/complex.hpp>
#include <fuselage/stl/core.hpp>
#include <fuselage/stl/engines.hpp>
#include <fuselage/stl/iterators/facade.hpp>
#include <fuselage/stl/pools.hpp>
