foreach(example demo drawdown heat kernel_chain mandelbrot option_pricing pricing_report run_length softmax sort
                weighted_mean weld_vertices word_count)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fuselage::fuselage)
endforeach()
