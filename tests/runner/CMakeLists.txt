find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

add_library(runner_driver SHARED driver.cpp fibers.cpp streams.cpp)
set_target_properties(runner_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_compile_features(runner_driver PRIVATE cxx_std_20)
target_include_directories(runner_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(runner_driver PRIVATE Boost::context Threads::Threads)

add_library(runner_compiler OBJECT compiler.cpp)
target_compile_definitions(runner_compiler PRIVATE RUNNER_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_options(runner_compiler INTERFACE LINKER:--no-as-needed)
target_link_libraries(runner_compiler PUBLIC case_options runner_driver PRIVATE fmt::fmt-header-only)

add_executable(faults faults.cpp)
target_include_directories(faults SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(faults PRIVATE runner_compiler)

add_library(runner_main OBJECT main.cpp)
target_link_libraries(runner_main PRIVATE case_options)

add_executable(runner)
target_link_libraries(runner PRIVATE cases runner_main runner_compiler)

foreach(part table scope)
  add_executable(${part}_runner EXCLUDE_FROM_ALL)
  target_link_libraries(${part}_runner PRIVATE ${part}_cases runner_main runner_compiler)
  add_dependencies(long_tests ${part}_runner)
endforeach()

# The same cases run on the stand-in and on NVIDIA's driver.
add_library(driver_cases OBJECT ../driver/captures.cpp ../driver/order.cpp ../driver/reset.cpp ../driver/scopes.cpp)
set_target_properties(driver_cases PROPERTIES UNITY_BUILD ON)
target_include_directories(driver_cases SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(driver_cases PUBLIC case_options ${CMAKE_DL_LIBS})

add_executable(driver_on_runner ../driver/on_runner.cpp)
target_link_libraries(driver_on_runner PRIVATE driver_cases runner_compiler)
add_test(NAME driver_runner COMMAND driver_on_runner)
add_test(NAME driver_runner_no_pools COMMAND driver_on_runner --no-pools --test-suite=captures,reset)
set_tests_properties(driver_runner driver_runner_no_pools PROPERTIES RESOURCE_LOCK driver_kernels
  ENVIRONMENT "FUSELAGE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;FUSELAGE_DEVICE=gpu")

add_executable(driver_on_gpu ../driver/on_gpu.cpp)
target_link_libraries(driver_on_gpu PRIVATE driver_cases CUDA::cudart_static)
add_test(NAME driver_gpu COMMAND driver_on_gpu)
set_tests_properties(driver_gpu PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "FUSELAGE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;FUSELAGE_DEVICE=gpu")
