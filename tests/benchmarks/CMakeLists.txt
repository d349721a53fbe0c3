add_library(rows OBJECT array_rows.cpp bench.cpp chunks.cpp cuts.cpp engine_rows.cpp group_sums.cpp ordering_rows.cpp
  ported_calls.cpp ported_rows.cpp samples.cpp scan_rows.cpp stencil_rows.cpp table_rows.cpp timing.cpp)
target_include_directories(rows PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rows PUBLIC fuselage fmt::fmt-header-only)
target_compile_options(rows PRIVATE -ffp-contract=off)

add_library(unchanged_calls STATIC unchanged_calls.cu)
target_link_libraries(unchanged_calls PRIVATE fuselage::thrust)

add_executable(bench_gpu main.cpp calls.cpp cliffs.cpp functor_costs.cpp planner_rows.cpp program_rows.cpp shape_sweep.cpp sweep.cpp
  functor_peers.cu gpu_peers.cu option_peer.cu ordering_peers.cu planner_peers.cu program_peers.cu table_peers.cu)
set_source_files_properties(option_peer.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
target_compile_definitions(bench_gpu PRIVATE PEERS_ON_GPU=1)
target_include_directories(bench_gpu PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_gpu PRIVATE rows unchanged_calls CUDA::cublas CUDA::cusparse)

add_library(openmp_peers OBJECT plain_peers.cpp plain_ordering_peers.cpp cpu_peers.cpp matrix_peers.cpp)
target_compile_definitions(openmp_peers PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP)
target_compile_options(openmp_peers PRIVATE -O3 -march=native -fno-math-errno -fno-trapping-math)
target_include_directories(openmp_peers SYSTEM PRIVATE ${thrust_folders})
target_link_libraries(openmp_peers PUBLIC OpenMP::OpenMP_CXX)

add_executable(bench_cpu main.cpp)
target_compile_definitions(bench_cpu PRIVATE PEERS_ON_GPU=0)
target_link_libraries(bench_cpu PRIVATE rows openmp_peers)

add_custom_target(benchmarks DEPENDS bench_gpu bench_cpu)
if(TARGET fuselage::mpi)
  add_executable(bench_ranks ranks.cpp timing.cpp)
  target_link_libraries(bench_ranks PRIVATE fuselage::mpi fmt::fmt-header-only OpenMP::OpenMP_CXX)
  add_dependencies(benchmarks bench_ranks)
endif()
add_custom_target(build_time USES_TERMINAL VERBATIM
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/build_time.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
          ${CMAKE_CXX_COMPILER} ${CMAKE_CUDA_COMPILER})
