file(GLOB sources CONFIGURE_DEPENDS jit/*.cpp jit/cache/*.cpp jit/cpu/*.cpp jit/linking/*.cpp jit/scopes/*.cpp
  jit/split/*.cpp)
target_sources(fuselage PRIVATE ${sources})

if(FUSELAGE_HAS_CUDA)
  # The driver, NVRTC and nvJitLink are opened at run time, so only their headers are needed here.
  find_path(FUSELAGE_NVJITLINK_INCLUDE nvJitLink.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  set(linker jit/cuda/no_linker.cpp)
  if(FUSELAGE_NVJITLINK_INCLUDE)
    set(linker jit/cuda/linker.cpp)
  endif()
  target_sources(fuselage PRIVATE jit/cuda/backend.cpp jit/cuda/compiler.cpp jit/cuda/context.cpp jit/cuda/driver.cpp
    jit/cuda/graphs.cpp ${linker} jit/cuda/nvrtc.cpp jit/cuda/pool.cpp jit/cuda/ranges.cpp jit/cuda/streams.cpp
    jit/cuda/toolkit.cpp)
  target_include_directories(fuselage SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  cmake_path(GET CUDA_nvrtc_LIBRARY PARENT_PATH toolkit_libraries)
  set_source_files_properties(jit/cuda/linker.cpp PROPERTIES
    COMPILE_DEFINITIONS FUSELAGE_NVJITLINK_PATH="${toolkit_libraries}/libnvJitLink.so.${CUDAToolkit_VERSION_MAJOR}")
  # The tests' runner replaces this object at link time, so it stays out of the batches.
  set_source_files_properties(jit/cuda/nvrtc.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS FUSELAGE_NVRTC_PATH="${CUDA_nvrtc_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}")
else()
  target_sources(fuselage PRIVATE jit/cuda/absent.cpp)
endif()

if(FUSELAGE_COMMAND)
  find_package(CLI11 2 REQUIRED)
  add_executable(command jit/command/cache.cpp jit/command/doctor.cpp jit/command/main.cpp)
  set_target_properties(command PROPERTIES OUTPUT_NAME fuselage UNITY_BUILD ON INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
  target_include_directories(command PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(command PRIVATE -O0)  # It needs no speed, and CLI11 takes long to optimise.
  target_link_libraries(command PRIVATE fuselage CLI11::CLI11 fmt::fmt-header-only)
  install(TARGETS command)
endif()
