file(GLOB_RECURSE sources CONFIGURE_DEPENDS fusion/*.cpp)

# The hand-written parts of kernels are real files, and the library carries their text.
set(root ${CMAKE_CURRENT_LIST_DIR}/kernels)
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*/*.hpp ${root}/*/*.cuh)
list(TRANSFORM parts PREPEND ${root}/ OUTPUT_VARIABLE part_files)
set(skeletons ${CMAKE_CURRENT_LIST_DIR}/skeletons)
file(GLOB skeleton_parts CONFIGURE_DEPENDS RELATIVE ${skeletons} ${skeletons}/*/device/*)
list(APPEND parts ${skeleton_parts})
list(TRANSFORM skeleton_parts PREPEND ${skeletons}/)
list(APPEND part_files ${skeleton_parts})
# The public headers need these two as well.
list(APPEND parts user/cuda_names.hpp user/random_numbers.hpp)
list(APPEND part_files ${PROJECT_SOURCE_DIR}/include/fuselage/detail/cuda_names.hpp
  ${PROJECT_SOURCE_DIR}/include/fuselage/stl/detail/random_numbers.hpp)
set(embedded ${PROJECT_BINARY_DIR}/embedded_parts.inc)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DNAMES=${parts}" "-DFILES=${part_files}" -DOUTPUT=${embedded} -P ${root}/embed.cmake
  DEPENDS ${part_files} ${root}/embed.cmake
  VERBATIM)

target_sources(fuselage PRIVATE ${sources} ${embedded})
