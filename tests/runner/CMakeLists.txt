find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

add_library(runner_driver SHARED driver.cpp fibers.cpp)
set_target_properties(runner_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_compile_features(runner_driver PRIVATE cxx_std_20)
target_include_directories(runner_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(runner_driver PRIVATE Boost::context Threads::Threads)

add_library(runner_compiler OBJECT compiler.cpp)
target_compile_definitions(runner_compiler PRIVATE RUNNER_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_options(runner_compiler INTERFACE LINKER:--no-as-needed)
target_link_libraries(runner_compiler PUBLIC case_options runner_driver PRIVATE fmt::fmt-header-only)

add_executable(faults faults.cpp)
target_link_libraries(faults PRIVATE runner_compiler)

add_executable(runner)
target_link_libraries(runner PRIVATE cases runner_compiler)
