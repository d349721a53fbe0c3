cmake_minimum_required(VERSION 3.22)
project(fuselage VERSION 0.1.0 DESCRIPTION "Kernel fusion for C++20" LANGUAGES CXX)

option(FUSELAGE_CUDA "Use the CUDA toolkit, if there is one" ON)
option(FUSELAGE_COMMAND "Build the `fuselage` command" ${PROJECT_IS_TOP_LEVEL})
option(FUSELAGE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(FUSELAGE_TESTS "Build the tests, and define the target `benchmarks`" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>")
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)  # g++ 12 misreads "text" + string.
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt 8 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_path(FUSELAGE_XXHASH_INCLUDE xxhash.h REQUIRED)
if(FUSELAGE_CUDA)
  find_package(CUDAToolkit 12.1)
endif()
if(FUSELAGE_CUDA AND CUDAToolkit_FOUND AND CUDA_nvrtc_LIBRARY)
  set(FUSELAGE_HAS_CUDA ON)
else()
  set(FUSELAGE_HAS_CUDA OFF)
  message(STATUS "Fuselage: building for the CPU only")
endif()
configure_file(include/fuselage/config.hpp.in include/fuselage/config.hpp)

add_library(fuselage)
add_library(fuselage::fuselage ALIAS fuselage)
set_target_properties(fuselage PROPERTIES POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION})
# Most of a source's build time goes to {fmt} and the standard headers, which a batch of sources shares.
set_target_properties(fuselage PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_compile_features(fuselage PUBLIC cxx_std_20)
target_compile_options(fuselage PRIVATE -fno-semantic-interposition)  # Lets the small functions of a warm call inline.
target_include_directories(fuselage
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>"
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_include_directories(fuselage SYSTEM PRIVATE ${FUSELAGE_XXHASH_INCLUDE})
target_link_libraries(fuselage
  PUBLIC Boost::headers
  PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only> OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
include(fusion/sources.cmake)
include(jit/sources.cmake)
include(include/thrust.cmake)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fuselage)
file(CONFIGURE OUTPUT fuselage-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)
find_dependency(OpenMP COMPONENTS CXX)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/fuselage-targets.cmake)
]])
write_basic_package_version_file(fuselage-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS fuselage fuselage_thrust EXPORT fuselage-targets)
install(EXPORT fuselage-targets NAMESPACE fuselage:: DESTINATION ${package_folder})
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN *.h PATTERN *.cuh)
install(FILES ${PROJECT_BINARY_DIR}/fuselage-config.cmake ${PROJECT_BINARY_DIR}/fuselage-config-version.cmake
        DESTINATION ${package_folder})

if(FUSELAGE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(FUSELAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
