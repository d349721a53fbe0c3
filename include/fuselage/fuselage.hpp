// The whole pipeline API.
#pragma once

#include <fuselage/config.hpp>
#include <fuselage/control.hpp>
#include <fuselage/device.hpp>
#include <fuselage/effects.hpp>
#include <fuselage/error.hpp>
#include <fuselage/eval.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/filters.hpp>
#include <fuselage/functors.hpp>
#include <fuselage/keys.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>
#include <fuselage/plan.hpp>
#include <fuselage/reductions.hpp>
#include <fuselage/rows.hpp>
#include <fuselage/scalar.hpp>
#include <fuselage/scans.hpp>
#include <fuselage/sources.hpp>
#include <fuselage/span.hpp>
#include <fuselage/stages.hpp>
#include <fuselage/struct.hpp>
#include <fuselage/val.hpp>
#include <fuselage/vector.hpp>
