# `fuselage::mpi`, where there is an MPI. It uses the C interface, and opens NCCL at run time.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "Fuselage: MPI was not found, so fuselage::mpi is left out")
  return()
endif()

add_library(fuselage_mpi jit/mpi/communicator.cpp jit/mpi/machine.cpp jit/mpi/meetings.cpp)
add_library(fuselage::mpi ALIAS fuselage_mpi)
set_target_properties(fuselage_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON
  VERSION ${PROJECT_VERSION})
target_include_directories(fuselage_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuselage_mpi PUBLIC fuselage MPI::MPI_CXX
  PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only> OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

if(FUSELAGE_HAS_CUDA)
  find_path(FUSELAGE_NCCL_INCLUDE nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_HOME PATH_SUFFIXES include)
endif()
if(FUSELAGE_NCCL_INCLUDE)
  target_sources(fuselage_mpi PRIVATE jit/mpi/nccl.cpp)
  target_include_directories(fuselage_mpi SYSTEM PRIVATE ${FUSELAGE_NCCL_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(fuselage_mpi PRIVATE FUSELAGE_NCCL_FOLDER="${FUSELAGE_NCCL_INCLUDE}/../lib")
else()
  message(STATUS "Fuselage: nccl.h was not found, so MPI carries all data between ranks")
  target_sources(fuselage_mpi PRIVATE jit/mpi/no_nccl.cpp)
endif()

install(TARGETS fuselage_mpi EXPORT fuselage-mpi-targets)
install(EXPORT fuselage-mpi-targets NAMESPACE fuselage:: DESTINATION ${package_folder})
