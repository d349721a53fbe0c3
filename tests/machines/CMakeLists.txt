# The compilers and GPUs that the README names.
set_directory_properties(PROPERTIES LABELS long)

add_library(samples OBJECT samples.cpp)
target_link_libraries(samples PUBLIC case_options)

add_executable(run_samples run_samples.cpp)
target_link_libraries(run_samples PRIVATE samples)
foreach(compiler g++-11 clang++-14)
  add_test(NAME samples_${compiler} COMMAND run_samples)
  set_tests_properties(samples_${compiler} PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=cpu;FUSELAGE_CXX=${compiler}")
endforeach()

if(NOT FUSELAGE_HAS_CUDA OR BUILD_SHARED_LIBS)
  return()
endif()

add_library(cubin_checks OBJECT compile_samples.cpp)
target_link_libraries(cubin_checks PRIVATE samples)
add_executable(compile_samples)
target_link_libraries(compile_samples PRIVATE cubin_checks samples)
add_executable(pose pose.cpp)
target_link_libraries(pose PRIVATE samples runner_compiler)

set(architectures 75 80 86 89 90 100 120)
foreach(architecture ${architectures})
  # The first builds the objects that the others load.
  add_test(NAME limits_sm_${architecture} COMMAND pose ${architecture})
  set_tests_properties(limits_sm_${architecture} PROPERTIES RESOURCE_LOCK posing
    ENVIRONMENT "FUSELAGE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;FUSELAGE_DEVICE=gpu")
  if(architecture LESS 100 OR CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    add_test(NAME samples_sm_${architecture} COMMAND compile_samples sm_${architecture})
    set_tests_properties(samples_sm_${architecture} PROPERTIES ENVIRONMENT FUSELAGE_DEVICE=cpu)
  endif()
endforeach()

# `./dev test` installs the oldest toolkit's NVRTC and headers here.
set(oldest ${PROJECT_BINARY_DIR}/cuda-12.1/nvidia)
if(EXISTS ${oldest})
  # Linked first, this takes the place of the library's own.
  add_library(oldest_nvrtc OBJECT ${PROJECT_SOURCE_DIR}/jit/cuda/nvrtc.cpp)
  target_compile_definitions(oldest_nvrtc PRIVATE FUSELAGE_NVRTC_PATH="${oldest}/cuda_nvrtc/lib/libnvrtc.so.12")
  target_include_directories(oldest_nvrtc SYSTEM PRIVATE ${oldest}/cuda_nvrtc/include)
  target_link_libraries(oldest_nvrtc PRIVATE case_options)
  add_executable(compile_with_oldest)
  target_link_libraries(compile_with_oldest PRIVATE cubin_checks samples oldest_nvrtc)
  foreach(target sm_75 sm_90)
    add_test(NAME samples_nvrtc_12.1_${target} COMMAND compile_with_oldest ${target})
    set_tests_properties(samples_nvrtc_12.1_${target} PROPERTIES ENVIRONMENT FUSELAGE_DEVICE=cpu)
  endforeach()

  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)  # For NVTX and nvJitLink.
  add_script(old_headers ${PROJECT_SOURCE_DIR} ${compiler} -I${PROJECT_SOURCE_DIR} -DFUSELAGE_NVJITLINK_PATH="any"
    -isystem ${oldest}/cuda_runtime/include -isystem ${oldest}/cuda_nvrtc/include -idirafter ${cuda_headers})
endif()
