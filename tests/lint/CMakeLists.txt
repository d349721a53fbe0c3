# clang-tidy spends 15 s on the standard headers of each file that it is given, so these programs reach it in batches.
# Nothing builds the targets: `./dev lint` finds their batches in compile_commands.json.
function(add_lint_batch name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID OWN_MAIN)
  target_compile_definitions(${name} PRIVATE main=OWN_MAIN)
  target_compile_options(${name} PRIVATE -Wno-return-type)  # Only a real main may end with no return.
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE case_options)
endfunction()

# The release's files never change, so their names cannot come to clash.
file(STRINGS ${PROJECT_SOURCE_DIR}/tests/release/SHA256SUMS released REGEX "\\.cpp$")
list(TRANSFORM released REPLACE "^[0-9a-f]+ +" ${PROJECT_SOURCE_DIR}/)
if(FUSELAGE_HAS_CUDA)
  set(released_examples ${released})
  list(FILTER released_examples INCLUDE REGEX "/examples/[^/]+$")
  add_lint_batch(lint_examples ${released_examples})
endif()
list(FILTER released INCLUDE REGEX "/api/[^/]+$")
add_lint_batch(lint_api ${released})

file(GLOB machine_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/machines/*.cpp)
add_lint_batch(lint_machines ${machine_sources})
