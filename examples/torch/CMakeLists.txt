# `./dev test` puts DLPack 1.x in the build folder where it can. Any header from 0.6 on will do.
find_path(FUSELAGE_DLPACK_INCLUDE dlpack/dlpack.h HINTS ${CMAKE_BINARY_DIR}/dlpack/include)
if(NOT FUSELAGE_DLPACK_INCLUDE)
  message(STATUS "Fuselage: dlpack/dlpack.h was not found, so the PyTorch example is left out")
  return()
endif()

add_library(fused_ops MODULE operators.cpp)
target_include_directories(fused_ops SYSTEM PRIVATE ${FUSELAGE_DLPACK_INCLUDE})
target_link_libraries(fused_ops PRIVATE fuselage::fuselage)
configure_file(fused_ops.py fused_ops.py COPYONLY)
