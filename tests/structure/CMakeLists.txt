foreach(name layers instances fmt_join)
  kshard_add_test(structure.${name} LABELS no_gpu COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P
                  "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake")
endforeach()

if(KSHARD_PROTECT_MEMORY) # which changes none of these messages
  return()
endif()

# Code that must not compile. Each is a target outside the usual build, which its test tries to make.
function(add_misuse name expected)
  add_library(misuse_${name} OBJECT EXCLUDE_FROM_ALL misuse.cpp)
  set_target_properties(misuse_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF KSHARD_STRICT_KERNELS ON)
  string(TOUPPER ${name} NAME)
  target_compile_definitions(misuse_${name} PRIVATE ${NAME})
  target_link_libraries(misuse_${name} PRIVATE kshard::core)
  kshard_add_test(structure.${name} LABELS no_gpu ENVIRONMENT ${ARGN} COMMAND "${CMAKE_COMMAND}" --build "${CMAKE_BINARY_DIR}" --target misuse_${name})
  set_tests_properties(structure.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}" RESOURCE_LOCK build)
endfunction()

add_misuse(wrong_stencil "error[^\n]*must take a Neighborhood<T, Rank> or a T")
if(KSHARD_GPU STREQUAL "CUDA" AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  file(STRINGS "${PROJECT_SOURCE_DIR}/cmake/toolchain/strict-kernels.flags" strict REGEX "^-")
  add_misuse(host_call "error: calling a __host__ function" "NVCC_APPEND_FLAGS=${strict}")
  add_misuse(constexpr_call "error[^\n]*calling a constexpr __host__ function" "NVCC_APPEND_FLAGS=${strict}")
  return() # the rest are static assertions, of which one will do under nvcc
endif()
add_misuse(wrong_layout "error[^\n]*use from_local_copy")
add_misuse(wrong_shape "error[^\n]*one number for each axis")
add_misuse(const_halo "error[^\n]*elements are const")
add_misuse(plan_without_arrays "error[^\n]*halo.start.u.*error[^\n]*plan.run.out, in")
foreach(name truncating_map truncating_function truncating_fill)
  add_misuse(${name} "error[^\n]*would truncate[^\n]*astype")
endforeach()
add_misuse(integer_identity "error[^\n]*identity has a narrower type")
add_misuse(float_identity "error[^\n]*identity has a narrower type")
add_misuse(narrow_combine "error[^\n]*combine returns a narrower type")
add_misuse(bare_ddof "error[^\n]*a bare number is an axis[^\n]*Ddof")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU") # others report in another order
  add_misuse(wrong_arrays "one Index for each axis.*another number of axes.*element types differ.*one element of each array")
  add_misuse(plain_messages "")
  # Each of its mistakes is one error, and that is kshard's.
  set(messages "must return a value" "must return the cell's value" "one Index for each axis" "more subscripts than axes"
               "one index for each axis" "one element of each array" "auto c = evaluate" "write to a temporary"
               "comparisons do not chain")
  list(LENGTH messages count)
  list(JOIN messages "|" any_message)
  string(REPEAT "error: static assertion failed: kshard: [^\n]*(${any_message}).*" ${count} expected_errors)
  set_tests_properties(structure.plain_messages PROPERTIES PASS_REGULAR_EXPRESSION "${expected_errors}"
                                                           FAIL_REGULAR_EXPRESSION "error: ([^s]|s[^t])")
endif()
