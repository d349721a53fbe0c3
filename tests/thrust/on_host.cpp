// The calls on host ranges, with no policy and with one.
#include <fuselage/stl.hpp>

#include "sample.hpp"
#include "trial.hpp"

namespace {

namespace lib = fuselage::stl;
using namespace lib::placeholders;
template <class T>
using vector = lib::host_vector<T>;

#define ON
#include "calls.hpp"
#undef ON

template <class T>
using ascending = lib::less<T>;
#include "mixed_calls.hpp"

namespace with_policy {
#define ON lib::host,
#include "calls.hpp"
}  // namespace with_policy

}  // namespace

trials host_trials() { return calls::all(); }
trials host_trials_with_policy() { return with_policy::calls::all(); }
mixed_trials host_mixed_trials() { return all_mixed_calls(); }
