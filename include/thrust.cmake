# The target fuselage::thrust: <thrust/…> headers that lead to include/fuselage/thrust, and nvcc's flags for linked
# functors.
set(drop_in ${PROJECT_BINARY_DIR}/include/fuselage/drop_in)

# CUB needs the toolkit's Thrust, so inside CUB's headers each of these gives way to that.
function(add_thrust_headers line)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${drop_in}/thrust/${name}.h @ONLY CONTENT [[
#pragma GCC system_header
#ifdef FUSELAGE_DETAIL_IN_CUB
#include_next <thrust/@name@.h>
#else
@line@
#endif
]])
  endforeach()
endfunction()

set(core "#include <fuselage/thrust/core.hpp>")
add_thrust_headers("${core}"
  addressof adjacent_difference advance binary_search copy count device_allocator device_delete device_free device_malloc
  device_malloc_allocator device_new device_new_allocator device_ptr device_reference device_vector distance equal
  execution_policy extrema fill find for_each functional gather generate host_vector inner_product logical memory merge
  mismatch pair partition reduce remove replace reverse scan scatter sequence set_operations shuffle sort swap
  system_error tabulate transform transform_reduce transform_scan tuple uninitialized_copy uninitialized_fill unique
  universal_allocator universal_ptr universal_vector zip_function
  iterator/constant_iterator iterator/counting_iterator iterator/discard_iterator iterator/iterator_categories
  iterator/iterator_traits iterator/offset_iterator iterator/permutation_iterator iterator/retag iterator/reverse_iterator
  iterator/strided_iterator iterator/tabulate_output_iterator iterator/transform_input_output_iterator
  iterator/transform_iterator iterator/transform_output_iterator iterator/zip_iterator
  system/error_code system/system_error system/cpp/execution_policy system/cuda/config system/cuda/error
  system/cuda/execution_policy system/cuda/memory system/cuda/pointer system/cuda/vector
  type_traits/is_contiguous_iterator detail/config detail/raw_pointer_cast detail/raw_reference_cast)
add_thrust_headers("${core}\n#include <fuselage/stl/iterators/facade.hpp>" iterator/iterator_adaptor iterator/iterator_facade)
add_thrust_headers("${core}\n#include <fuselage/stl/engines.hpp>"
  random random/discard_block_engine random/linear_congruential_engine random/linear_feedback_shift_engine
  random/normal_distribution random/subtract_with_carry_engine random/uniform_int_distribution
  random/uniform_real_distribution random/xor_combine_engine)
add_thrust_headers("#include <fuselage/thrust/complex.hpp>" complex)
add_thrust_headers("#include <fuselage/thrust/memory_resources.hpp>"
  mr/allocator mr/device_memory_resource mr/disjoint_pool mr/disjoint_sync_pool mr/disjoint_tls_pool
  mr/fancy_pointer_resource mr/host_memory_resource mr/memory_resource mr/new mr/polymorphic_adaptor mr/pool
  mr/pool_options mr/sync_pool mr/tls_pool mr/universal_memory_resource system/cuda/memory_resource)
add_thrust_headers("#include <fuselage/thrust/version.hpp>" version)
add_thrust_headers("#error \"Fuselage does not have this part of Thrust. Its porting guide lists what is left out.\""
  allocate_unique device_make_unique per_device_resource mr/validator
  system/cpp/memory system/cpp/memory_resource system/cpp/pointer system/cpp/vector
  system/omp/execution_policy system/omp/memory system/omp/memory_resource system/omp/pointer system/omp/vector
  system/tbb/execution_policy system/tbb/memory system/tbb/memory_resource system/tbb/pointer system/tbb/vector
  type_traits/integer_sequence type_traits/is_execution_policy type_traits/is_operator_less_or_greater_function_object
  type_traits/is_operator_plus_function_object type_traits/is_trivially_relocatable type_traits/logical_metafunctions
  type_traits/unwrap_contiguous_iterator)
file(CONFIGURE OUTPUT ${drop_in}/thrust/by_fuselage.h CONTENT "// Tells Fuselage that these headers stand in for Thrust's.\n")

# Each public header of CUB's gets the toolkit's Thrust, in the namespace toolkit::thrust.
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE toolkit_folders)
list(APPEND toolkit_folders ${CUDAToolkit_INCLUDE_DIRS})
foreach(folder IN LISTS toolkit_folders)
  file(GLOB names RELATIVE ${folder} ${folder}/cub/*.cuh ${folder}/cub/*/*.cuh)
  list(FILTER names EXCLUDE REGEX "/(agent|detail)/")
  foreach(name IN LISTS names)
    file(CONFIGURE OUTPUT ${drop_in}/${name} @ONLY CONTENT [[
#pragma GCC system_header
#ifdef FUSELAGE_DETAIL_IN_CUB
#include_next <@name@>
#else
#define FUSELAGE_DETAIL_IN_CUB
#define THRUST_WRAPPED_NAMESPACE toolkit
#undef THRUST_VERSION
#include_next <@name@>
#undef FUSELAGE_DETAIL_IN_CUB
#include <fuselage/thrust/version.hpp>
#endif
]])
  endforeach()
endforeach()

# CMake links the device code of any program that links a separable static library, and so this is one.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/thrust.cpp CONTENT "// The library fuselage::thrust has no code of its own.\n")
add_library(fuselage_thrust STATIC ${PROJECT_BINARY_DIR}/thrust.cpp)
add_library(fuselage::thrust ALIAS fuselage_thrust)
set_target_properties(fuselage_thrust PROPERTIES
  EXPORT_NAME thrust CUDA_SEPARABLE_COMPILATION ON EXPORT_PROPERTIES CUDA_SEPARABLE_COMPILATION POSITION_INDEPENDENT_CODE ON)
target_link_libraries(fuselage_thrust PUBLIC fuselage)

# A system include folder would be searched after the toolkit's own.
target_compile_options(fuselage_thrust INTERFACE
  $<BUILD_INTERFACE:-I${drop_in}> $<INSTALL_INTERFACE:-I$<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}/fuselage/drop_in>)
foreach(folder IN LISTS toolkit_folders)
  target_compile_options(fuselage_thrust INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-idirafter${folder}>)
endforeach()

# LTO-IR for each of the user's architectures. The oldest serves where CMake names none, as with `native`.
set(flags -std=c++20 --extended-lambda --expt-relaxed-constexpr -rdc=true)
set(is_any_named 0)
foreach(number 80 86 87 89 90 100 103 110 120 121 75)
  set(is_named "$<BOOL:$<FILTER:$<TARGET_PROPERTY:CUDA_ARCHITECTURES>,INCLUDE,^${number}[af]?(-real|-virtual)?$>>")
  if(number EQUAL 75)
    set(is_named "$<OR:${is_named},$<NOT:$<OR:${is_any_named}>>>")
  endif()
  list(APPEND flags "$<${is_named}:-gencode=arch=compute_${number}$<COMMA>code=lto_${number}>")
  string(APPEND is_any_named ",${is_named}")
endforeach()
list(TRANSFORM flags REPLACE ".+" "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:\\0>")
target_compile_options(fuselage_thrust INTERFACE ${flags})
