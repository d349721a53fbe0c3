file(GLOB examples CONFIGURE_DEPENDS *.cpp)
if(NOT FUSELAGE_HAS_CUDA)
  list(FILTER examples EXCLUDE REGEX graph_replay.cpp$)
endif()

foreach(source ${examples})
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE fuselage::fuselage)
endforeach()

if(FUSELAGE_HAS_CUDA)
  target_link_libraries(graph_replay PRIVATE CUDA::cudart_static)
endif()

add_subdirectory(torch)
