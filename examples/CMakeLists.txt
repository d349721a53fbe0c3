foreach(example demo drawdown heat kernel_chain mandelbrot option_pricing run_length softmax weighted_mean word_count)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fuselage::fuselage)
endforeach()
