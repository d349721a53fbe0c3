foreach(example demo word_count)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fuselage::fuselage)
endforeach()
