// Each case must fail to compile, with the words that follow its name. With no case chosen, the file compiles.
#include <array>
#include <cmath>
#include <fuselage/stl.hpp>
#include <string>

namespace fl = fuselage;

struct unreflected {
  int value;
};

struct reflected {
  int value;
};
FUSELAGE_STRUCT(reflected, value);

enum class rank { first, second };
bool operator<(rank a, rank b);

void misuse([[maybe_unused]] fl::vector<int>& x, [[maybe_unused]] const fl::vector<float>& y) {
#if defined(NATIVE_IF)  // fl::select or fl::branch
  x | fl::map([](auto v) { return v > 0 ? v : -v; });
#elif defined(STD_MATH)                 // fl::sqrt for std::sqrt
  y | fl::map([](auto v) { return std::sqrt(v); });
#elif defined(CONCRETE_PARAMETER)       // Write its parameters as `auto`
  x | fl::map([](int v) { return v; });
#elif defined(WRONG_ARITY)              // one `auto` parameter for each part
  x | fl::map([](auto a, auto b) { return a + b; });
#elif defined(MAP_WITHOUT_RESULT)       // use fl::for_each
  x | fl::map([](auto) {});
#elif defined(BARE_FUNCTOR)             // x | fl::map(functor)
  x | [](auto v) { return v; };
#elif defined(MISSING_BRACKETS)         // fl::sum() with its brackets
  x | fl::sum;
#elif defined(STAGE_WITHOUT_INPUT)      // A stage needs its input
  fl::eval(fl::sum());
#elif defined(KEY_AS_COMPARATOR)        // an operator takes two whole elements
  x | fl::sort([](auto v) { return v; });
#elif defined(SEARCH_WITHOUT_SEQUENCE)  // needles | fl::lower_bound(sorted)
  x | fl::lower_bound(3);
#elif defined(COUNT_OF_BOOLS)           // Write fl::sum()
  (x > 0) | fl::count();
#elif defined(PRECEDENCE)               // Write (a && b) | fl::any()
  (x > 0) && ((x < 9) | fl::any());
#elif defined(REDUCED_TWICE)            // this stage takes a sequence
  x | fl::sum() | fl::max();
#elif defined(SUM_OF_TUPLES)            // Pick a member with fl::map
  fl::zip(x, y) | fl::sum();
#elif defined(GREATEST_TUPLE)           // Pick a member with fl::map
  fl::zip(x, y) | fl::max();
#elif defined(TOO_FEW_OPERATORS)        // one operator for each member
  fl::zip(x, y) | fl::reduce(fl::memberwise(fl::plus));
#elif defined(JOIN_KEY)                 // the shape of its table's key
  fl::zip(x, y) | fl::join(fl::lookup_table(x, fl::negate), [](auto both) { return both; });
#elif defined(FLOAT_REMAINDER)          // fl::fmod
  y % y;
#elif defined(FLOAT_INDICES)            // Convert them with fl::cast<int>
  x | fl::gather(y);
#elif defined(CONST_OUTPUT)             // an output is a named, non-const
  fl::eval(x | fl::store(y));
#elif defined(WRONG_SHAPE)              // Reshape them with fl::map
  fl::eval(fl::zip(x, y) | fl::store(x));
#elif defined(INDEXED_VECTOR)           // Capture `s = fl::span(v)`
  x | fl::map([&](auto i) { return y[i]; });
#elif defined(UNREFLECTED_STRUCT)       // write FUSELAGE_STRUCT
  const fl::vector<unreflected> items;
#elif defined(STRING_ELEMENT)           // an element is a number
  x | fl::map([](auto) { return std::string(); });
#elif defined(LONG_DOUBLE)              // Use double
  x * 1.0L;
#elif defined(KEYS_LAST)                // the keys come first
  y | fl::reduce_by_key(fl::plus, x);
#elif defined(ROW_WITHOUT_RESULT)       // a row's pipeline returns
  y | fl::per_row(2, [](auto) { return 0; });
#elif defined(FLOAT_OFFSETS)            // Convert them with fl::cast<int>
  x | fl::per_segment(y, [](auto segment) { return segment; });
#elif defined(UNARY_OPERATOR)           // one `auto` parameter for each part
  x | fl::scan([](auto v) { return v; });
#elif defined(CAPTURING_LAMBDA)         // write a FUSELAGE_FUNCTOR with members
  x | fl::map(FUSELAGE_LAMBDA([=](int v) { return v; }));
#elif defined(SPAN_MEMBER)              // hold its data()
  FUSELAGE_FUNCTOR(holder, fl::span<int> items;);
#elif defined(KERNEL_WITHOUT_THREAD)    // takes the thread first
  fl::eval(fl::kernel_chain(
      {}, [](auto) { return 1; }, [](auto) {}));
#elif defined(OFFSET_DIMENSIONS)        // a step for each extent
  x | fl::stencil(fl::shape{2, 2}, fl::edge::wrap, fl::offset{1});
#elif defined(FLOAT_TAPS)               // Convert them with fl::cast<int>
  x | fl::multi_gather(fl::zip(x, y));
#elif defined(COMPLEX_ORDER)            // Apply it to fl::real
  fl::complex(1.0) < fl::complex(2.0);
#elif defined(MIXED_RANGES)             // mixes host and device ranges
  fl::stl::transform(fl::stl::device_ptr<int>(), fl::stl::device_ptr<int>(), std::string().begin(),
                     fl::stl::negate<>());
#elif defined(HOST_RANGE_ON_DEVICE)     // mixes host and device ranges
  fl::stl::sort(fl::stl::device, std::string().begin(), std::string().end());
#elif defined(HOST_FUNCTOR_ON_DEVICE)   // inside FUSELAGE_LAMBDA
  fl::stl::count_if(fl::stl::device_ptr<int>(), fl::stl::device_ptr<int>(), [](int v) { return v > 0; });
#elif defined(FUNCTION_ON_DEVICE)       // it must be generic
  fl::stl::generate(fl::stl::device_ptr<int>(), fl::stl::device_ptr<int>(), rand);
#elif defined(STRUCT_OPERATOR)          // Give the algorithm a generic comparator
  fl::stl::sort(fl::stl::device_ptr<reflected>(), fl::stl::device_ptr<reflected>());
#elif defined(ENUM_OPERATOR)            // an enum's own operator cannot be traced
  fl::cast<rank>(x) < rank::second;
#elif defined(TRACED_POINTER)           // Follow it in a FUSELAGE_LAMBDA
  fl::full(1, x.data()) | fl::map([](auto p) { return *p; });
#elif defined(SCAN_OF_MATRIX)           // fl::along(axis, stage)
  x | fl::new_axis(0) | fl::scan(fl::plus);
#elif defined(MATRIX_INTO_VECTOR)       // the output has fewer axes
  fl::eval(x | fl::new_axis(0) | fl::store(x));
#elif defined(SHORT_PERMUTATION)        // names each axis once
  x | fl::new_axis(0) | fl::permute(0);
#elif defined(OFFSET_OF_OTHER_RANK)     // a step for each axis
  x | fl::stencil(fl::edge::clamp, fl::offset{0, 1});
#elif defined(NINE_AXES)                // one to eight axes
  x | fl::reshape(fl::shape{1, 1, 1, 1, 1, 1, 1, 1, 1});
#elif defined(HOST_CONDITION)           // Leave out its get()
  fl::repeat_while([&] { return (x | fl::max()).get() > 0; }, 1, [] {});
#elif defined(LARGE_ELEMENT)            // at most 1 KiB
  const fl::vector<std::array<double, 129>> items(1);
#endif
}
