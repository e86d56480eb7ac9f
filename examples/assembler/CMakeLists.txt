foreach(example IN ITEMS hello blend)
  loopsmith_add_example(assembler_${example} ${example}.cpp)
endforeach()
