# Functors that nvcc compiles, and Thrust programs that are built as they are.
add_library(static_functors STATIC static_library.cu helper.cu)
target_link_libraries(static_functors PRIVATE fuselage::thrust)

# Its Fuselage is the program's, so that both make one graph.
add_library(shared_functors SHARED shared_library.cu)
foreach(property COMPILE_OPTIONS INCLUDE_DIRECTORIES)
  set_property(TARGET shared_functors APPEND PROPERTY ${property} $<TARGET_PROPERTY:fuselage_thrust,INTERFACE_${property}>)
endforeach()
set_target_properties(shared_functors PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_features(shared_functors PRIVATE cxx_std_20)

add_executable(linked_suite $<TARGET_OBJECTS:suite_main> ../api/unchanged.cu pipelines.cu stages.cu)
target_link_libraries(linked_suite PRIVATE case_options fuselage::thrust static_functors shared_functors)
set_target_properties(linked_suite PROPERTIES ENABLE_EXPORTS ON BUILD_RPATH $ORIGIN)
add_dependencies(long_tests linked_suite)

add_test(NAME linked_cpu COMMAND linked_suite)
add_test(NAME linked_gpu COMMAND linked_suite)
set_tests_properties(linked_cpu PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=cpu")
set_tests_properties(linked_gpu PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=gpu" SKIP_RETURN_CODE 77)

add_script(unchanged ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} stored records own_iterators pools)

# Linked first, each takes the place of the library's own: one looks for nvJitLink in vain, and one is built without it.
add_library(lost_linker OBJECT ${PROJECT_SOURCE_DIR}/jit/cuda/linker.cpp)
add_library(no_linker OBJECT ${PROJECT_SOURCE_DIR}/jit/cuda/no_linker.cpp)
target_compile_definitions(lost_linker PRIVATE FUSELAGE_NVJITLINK_PATH="libnvJitLost.so")
target_include_directories(lost_linker SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(lost_linker PRIVATE case_options fmt::fmt-header-only)
target_link_libraries(no_linker PRIVATE case_options)
add_dependencies(long_tests lost_linker no_linker)
add_script(linking ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} $<TARGET_OBJECTS:lost_linker> $<TARGET_OBJECTS:no_linker>)
set_property(TEST unchanged linking APPEND PROPERTY ENVIRONMENT CUDACXX=${CMAKE_CUDA_COMPILER})
set_tests_properties(linked_cpu linked_gpu unchanged linking PROPERTIES LABELS long)
