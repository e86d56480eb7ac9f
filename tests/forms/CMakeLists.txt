loopsmith_add_test(forms_tests arrays_test.cpp cycles_test.cpp effects_test.cpp fields_test.cpp loops_test.cpp
  records_test.cpp real_time_test.cpp scene.cpp state_test.cpp ../service/allocations.cpp LIBRARIES test_support)
loopsmith_test_other_cores(forms_tests "*Keeping*")
