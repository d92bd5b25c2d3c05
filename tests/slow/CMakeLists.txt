add_executable(test_slow)
kshard_set_test_options(test_slow)
target_link_libraries(test_slow PRIVATE test_main test_geometry)

function(add_slow_test name suite ranks)
  kshard_add_sources(test_slow slow . test_${name})
  kshard_add_test(slow.${name} RANKS ${ranks} LABELS slow CODE 0 NEVER "from 0 test suites"
                  COMMAND $<TARGET_FILE:test_slow> --gtest_brief=1 --gtest_filter=${suite}.*)
endfunction()

add_slow_test(tree_memory TreeMemory 4)
if(KSHARD_ENABLE_IO)
  add_slow_test(sizes Sizes 2)
endif()
if(KSHARD_ENABLE_PARTICLES)
  add_slow_test(kernels HugeShards 1)
endif()
