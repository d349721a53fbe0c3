find_package(doctest REQUIRED)
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE thrust_folders)
list(APPEND thrust_folders ${CUDAToolkit_INCLUDE_DIRS})

# Only the benchmark's peers, the test of mixing with them, and linked functors need nvcc.
if(FUSELAGE_HAS_CUDA AND CUDAToolkit_NVCC_EXECUTABLE)
  set(has_nvcc ON)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPU that the peers and tests are built for")
  enable_language(CUDA)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda>")
  if(TARGET CUDA::cublas AND TARGET CUDA::cusparse)
    add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
  endif()
endif()

add_library(case_options INTERFACE)
target_include_directories(case_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(case_options INTERFACE fuselage doctest::doctest Threads::Threads)
# The host's arithmetic is the oracle. The tests themselves need no speed, and build three times as fast without.
target_compile_options(case_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-O0>")

add_library(suite_main OBJECT suite/main.cpp)
target_link_libraries(suite_main PRIVATE case_options)

file(GLOB suite_sources CONFIGURE_DEPENDS api/*.cpp suite/*.cpp)
list(FILTER suite_sources EXCLUDE REGEX "/(main|sharded).cpp$")
add_library(cases OBJECT ${suite_sources})
target_link_libraries(cases PUBLIC case_options)
set_target_properties(cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
if(FUSELAGE_HAS_CUDA)
  target_include_directories(cases SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
# CUDA's headers define a global `half`, and macros.
file(GLOB standalone CONFIGURE_DEPENDS api/*.cpp suite/cuda_types.cpp)
set_source_files_properties(${standalone} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(suite)
target_link_libraries(suite PRIVATE cases suite_main)

# These need no runner: `fuselage::stl` has no kernels of its own.
file(GLOB stl_sources CONFIGURE_DEPENDS stl/*.cpp)
add_library(stl_cases OBJECT ${stl_sources})
set_target_properties(stl_cases PROPERTIES UNITY_BUILD ON)
target_link_libraries(stl_cases PRIVATE case_options)
target_link_libraries(suite PRIVATE stl_cases)
if(FUSELAGE_HAS_CUDA)
  add_library(thrust_cases OBJECT thrust/by_thrust.cpp thrust/compare.cpp thrust/on_device.cpp thrust/on_host.cpp)
  target_include_directories(thrust_cases SYSTEM PRIVATE ${thrust_folders})
  target_compile_definitions(thrust_cases PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  # Thrust's own references bind a null pointer.
  set_source_files_properties(thrust/by_thrust.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=undefined)
  target_link_libraries(thrust_cases PRIVATE case_options)
  target_link_libraries(suite PRIVATE thrust_cases)
endif()

# These compile hundreds of kernels, so they have programs of their own, which the quick tests do not build.
add_custom_target(long_tests)
foreach(part table scope)
  file(GLOB sources CONFIGURE_DEPENDS ${part}s/*.cpp)
  add_library(${part}_cases OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${part}_cases PROPERTIES UNITY_BUILD ON)
  target_link_libraries(${part}_cases PUBLIC case_options)
  add_executable(${part}_suite EXCLUDE_FROM_ALL)
  target_link_libraries(${part}_suite PRIVATE ${part}_cases suite_main)
  add_dependencies(long_tests ${part}_suite)
endforeach()

add_executable(probe programs/probe.cpp)
target_link_libraries(probe PRIVATE fuselage Threads::Threads)

# Scripts build these in their own ways. Here they get the usual warnings and lint.
add_library(script_sources OBJECT programs/misuse.cpp package/user.cpp)
target_link_libraries(script_sources PRIVATE fuselage)

set(dump ${CMAKE_CURRENT_BINARY_DIR}/dump)
set(cache FUSELAGE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

set(mpirun ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
# Open MPI is let run as root, and more ranks than there are cores. One that waits then yields its core.
set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)

function(add_script name)
  add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/scripts/${name}.sh ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${cache};${open_mpi}")
endfunction()

add_test(NAME empty_dump COMMAND ${CMAKE_COMMAND} -E rm -rf ${dump})
set_tests_properties(empty_dump PROPERTIES FIXTURES_SETUP empty_dump COST 2000)
# The suite's slowest cases on the CPU: two groups of files, one case, and the doctest suite `large`.
set(arrays *stencil_chains*,*strides*)
set(thrust *thrust*)
set(padded "random pipelines*padded_item*")
# The quick tests run all other cases, in two halves that take about equally long.
set(half *differential*,*sort*,*groups*,*limits*,*numbers*,*scans*)
add_test(NAME suite_cpu_1 COMMAND suite --source-file=${half} --test-case-exclude=${padded} --test-suite-exclude=large)
add_test(NAME suite_cpu_2 COMMAND suite --source-file-exclude=${half},${arrays},${thrust} --test-suite-exclude=large)
# Only `./dev test --all` runs the slowest cases.
add_test(NAME suite_cpu_padded COMMAND suite --test-case=${padded})
add_test(NAME suite_cpu_thrust COMMAND suite --source-file=${thrust} --test-suite-exclude=large)
add_test(NAME suite_cpu_large COMMAND suite --source-file-exclude=${arrays} --test-suite=large)
add_test(NAME suite_cpu_arrays COMMAND suite --source-file=${arrays} --test-suite-exclude=large)
set(long_parts suite_cpu_padded suite_cpu_thrust suite_cpu_large suite_cpu_arrays)
set_tests_properties(suite_cpu_1 suite_cpu_2 ${long_parts} PROPERTIES FIXTURES_REQUIRED empty_dump FIXTURES_SETUP dump
  ENVIRONMENT "${cache};FUSELAGE_DEVICE=cpu;FUSELAGE_DUMP_DIR=${dump}")
# These compile hundreds of kernels, so they are kept out of the quick tests and the dump.
add_test(NAME suite_cpu_arrays_large COMMAND suite --source-file=${arrays} --test-suite=large)
set_tests_properties(suite_cpu_arrays_large PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=cpu")

add_test(NAME tables_cpu COMMAND table_suite)
add_test(NAME scopes_cpu COMMAND scope_suite)
set_tests_properties(tables_cpu scopes_cpu PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=cpu")

add_script(cache $<TARGET_FILE:probe>)
add_script(process $<TARGET_FILE:probe>)
if(FUSELAGE_COMMAND)
  if(has_nvcc)
    set(targets sm_${CMAKE_CUDA_ARCHITECTURES} sm_80)
    list(REMOVE_DUPLICATES targets)
  endif()
  add_script(command $<TARGET_FILE:command> $<TARGET_FILE:probe>)
  add_script(settings $<TARGET_FILE:probe> $<TARGET_FILE:command>)
  add_script(shipping $<TARGET_FILE:probe> $<TARGET_FILE:command> ${targets})
endif()
add_script(release ${PROJECT_SOURCE_DIR})
add_script(package ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_CUDA_COMPILER})

set(compiler ${CMAKE_CXX_COMPILER} -std=c++20
  -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/include -idirafter ${Boost_INCLUDE_DIRS})
add_script(misuse ${CMAKE_CURRENT_SOURCE_DIR}/programs/misuse.cpp ${compiler})
set(libraries $<TARGET_FILE:fuselage>)
if(TARGET fuselage::mpi)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_headers)
  list(APPEND compiler ${mpi_headers} ${MPI_CXX_COMPILE_OPTIONS} -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
  list(JOIN MPI_CXX_LIBRARIES " " mpi_libraries)
  set(libraries "$<TARGET_FILE:fuselage_mpi> ${libraries} ${mpi_libraries}")
endif()
add_script(docs ${PROJECT_SOURCE_DIR} ${compiler})
add_script(snippets ${libraries} ${PROJECT_SOURCE_DIR} ${compiler})

if(FUSELAGE_EXAMPLES)
  add_script(examples $<TARGET_FILE_DIR:demo>)
  add_script(file_statistics $<TARGET_FILE:file_statistics>)
  if(TARGET fuselage::mpi)
    add_script(sharded_examples $<TARGET_FILE_DIR:demo> ${mpirun})
  endif()
  if(FUSELAGE_HAS_CUDA)
    list(GET CUDAToolkit_INCLUDE_DIRS 0 headers)
  else()
    set(headers /usr/include/linux)
  endif()
  add_script(word_count $<TARGET_FILE:word_count> ${headers})
  find_program(FUSELAGE_VIPS vips)
  if(TARGET edges AND FUSELAGE_VIPS)
    add_script(edges $<TARGET_FILE:edges>)
  endif()

  # `./dev test` installs NumPy here. The cases for PyTorch and CuPy need a GPU, and are run by hand.
  set(python ${PROJECT_BINARY_DIR}/venv/bin/python)
  if(TARGET fused_ops AND EXISTS ${python})
    add_test(NAME python COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/python/test_fused_ops.py WithNumPy)
    set_tests_properties(python PROPERTIES ENVIRONMENT "${cache};PYTHONPATH=${PROJECT_BINARY_DIR}/examples/torch")
  endif()
  if(EXISTS ${PROJECT_BINARY_DIR}/venv/bin/tpchgen-cli)
    add_test(NAME table_examples COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/python/test_tables.py)
    set_tests_properties(table_examples PROPERTIES ENVIRONMENT "${cache};EXAMPLES=${PROJECT_BINARY_DIR}/examples")
  endif()
endif()

if(FUSELAGE_HAS_CUDA)
  add_test(NAME suite_gpu COMMAND suite)
  add_test(NAME tables_gpu COMMAND table_suite)
  add_test(NAME scopes_gpu COMMAND scope_suite)
  set_tests_properties(suite_gpu tables_gpu scopes_gpu PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=gpu" SKIP_RETURN_CODE 77)

  # The runner takes the place of NVRTC by being linked first, which needs the static library.
  if(NOT BUILD_SHARED_LIBS)
    add_subdirectory(runner)
    add_test(NAME suite_runner COMMAND runner --test-suite-exclude=large,nvrtc
      --source-file=*scans*,*filters*,*rows*,*differential*,*reductions*,*stencils*,*suite/kernels*,*sort*,*groups*,*tensors*,*along*,${arrays})
    add_test(NAME tables_runner COMMAND table_runner --test-suite-exclude=large)
    add_test(NAME scopes_runner COMMAND scope_runner --test-suite-exclude=large --source-file-exclude=*random_programs*)
    set_tests_properties(suite_runner tables_runner scopes_runner PROPERTIES
      ENVIRONMENT "FUSELAGE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/runner/cache;FUSELAGE_DEVICE=gpu")
    add_test(NAME faults COMMAND faults)
    set_tests_properties(faults PROPERTIES
      ENVIRONMENT "FUSELAGE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/runner/cache;FUSELAGE_DEVICE=")
    add_script(planted_bug $<TARGET_FILE:runner>)
  endif()

  # Linked first, this copy takes the place of the library's own, under a name that the test can wrap.
  if(NOT BUILD_SHARED_LIBS)
    add_executable(ballot_sort programs/ballot_sort.cpp $<TARGET_OBJECTS:wrapped_nvrtc>)
    add_library(wrapped_nvrtc OBJECT ${PROJECT_SOURCE_DIR}/jit/cuda/nvrtc.cpp)
    get_source_file_property(nvrtc_path ${PROJECT_SOURCE_DIR}/jit/cuda/nvrtc.cpp DIRECTORY ${PROJECT_SOURCE_DIR} COMPILE_DEFINITIONS)
    target_compile_definitions(wrapped_nvrtc PRIVATE ${nvrtc_path} run_nvrtc=run_real_nvrtc)
    target_include_directories(wrapped_nvrtc SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(wrapped_nvrtc PRIVATE case_options)
    target_link_libraries(ballot_sort PRIVATE case_options suite_main)
    add_test(NAME ballot_sort_gpu COMMAND ballot_sort)
    set_tests_properties(ballot_sort_gpu PROPERTIES ENVIRONMENT FUSELAGE_DEVICE=gpu SKIP_RETURN_CODE 77)
  endif()

  add_script(coverage ${PROJECT_SOURCE_DIR} ${thrust_folders})

  add_executable(cubins programs/cubins.cpp)
  target_include_directories(cubins PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(cubins PRIVATE fuselage)
  foreach(target sm_75 sm_90)
    add_test(NAME cubins_${target} COMMAND cubins ${dump} -arch=${target})
    set_tests_properties(cubins_${target} PROPERTIES FIXTURES_REQUIRED dump)
  endforeach()
endif()

add_subdirectory(split)
add_subdirectory(machines)
add_subdirectory(lint)

if(has_nvcc)
  add_library(profiler MODULE programs/profiler.cpp)
  target_include_directories(profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_script(toolkit $<TARGET_FILE:probe> ${CUDAToolkit_NVCC_EXECUTABLE} $<TARGET_FILE:profiler>)

  add_executable(interop EXCLUDE_FROM_ALL programs/interop.cu programs/streams.cu)
  add_dependencies(long_tests interop)
  target_link_libraries(interop PRIVATE case_options CUDA::cudart_static)
  add_test(NAME interop COMMAND interop)
  set_tests_properties(interop PROPERTIES ENVIRONMENT "${cache};FUSELAGE_DEVICE=gpu" SKIP_RETURN_CODE 77)

  add_subdirectory(linked EXCLUDE_FROM_ALL)
endif()

# The longest start first, so that no core idles at the end.
set(cost 1000)
foreach(test suite_cpu_2 suite_cpu_1 ${long_parts} suite_runner tables_runner tables_cpu scopes_cpu scopes_runner cubins_sm_90 cubins_sm_75 package misuse faults planted_bug snippets)
  if(TEST ${test})
    set_tests_properties(${test} PROPERTIES COST ${cost})
    math(EXPR cost "${cost} - 1")
  endif()
endforeach()

# `./dev test` leaves these to `./dev test --all`, with those of the other machines.
foreach(test ${long_parts} suite_cpu_arrays_large suite_runner cubins_sm_90 cubins_sm_75 tables_cpu tables_runner tables_gpu
    scopes_cpu scopes_runner scopes_gpu table_examples sharded_examples file_statistics interop planted_bug package)
  if(TEST ${test})
    set_tests_properties(${test} PROPERTIES LABELS long)
  endif()
endforeach()

# What `./dev check` runs in each of the other builds.
add_custom_target(core_tests)
foreach(target suite scope_suite probe command faults)
  if(TARGET ${target})
    add_dependencies(core_tests ${target})
  endif()
endforeach()
foreach(test suite_cpu_1 suite_cpu_2 ${long_parts} scopes_cpu cache process command faults)
  if(TEST ${test})
    set_property(TEST ${test} APPEND PROPERTY LABELS core)
  endif()
endforeach()
