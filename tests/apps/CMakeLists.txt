set(matvec $<TARGET_FILE:kshard-matvec>)
set(layout $<TARGET_FILE:kshard-layout>)
set(bench $<TARGET_FILE:kshard-bench>)
set(passed CODE 0 ONCE "check +passed")

kshard_add_test(matvec.bare ${passed} COMMAND ${matvec} --rows 5 --cols 3 --dtype f64)
kshard_add_test(matvec.empty RANKS 3 ${passed} COMMAND ${matvec} --rows 2 --cols 0)
kshard_add_test(matvec.grid RANKS 6 CODE 0 ONCE "A: .20, 30. as P.x,y. on x=2,y=3" COMMAND ${matvec} --local-size 10 --spec x,y)
kshard_add_test(matvec.help RANKS 2 CODE 0 ONCE "--local-size N +Excl" COMMAND ${matvec} --help)
kshard_add_test(matvec.version CODE 0 ONCE "^kshard-matvec ${PROJECT_VERSION}\n" COMMAND ${matvec} --version)
kshard_add_test(matvec.bad_flag RANKS 3 CODE 1 ONCE "--rows: expected a whole number" COMMAND ${matvec} --rows 1e3)
kshard_add_test(matvec.bad_mesh RANKS 3 CODE 1 ONCE "needs 4 ranks, but has 3" COMMAND ${matvec} --mesh x=2,y=2)
kshard_add_test(matvec.bad_spec RANKS 2 CODE 1 ONCE "has no axis 'z'" COMMAND ${matvec} --mesh x=2 --spec z)
kshard_add_test(matvec.too_large RANKS 2 CODE 1 ONCE "cannot allocate" COMMAND ${matvec} --local-size 10000000)
kshard_add_test(matvec.bad_output RANKS 2 CODE 1 ONCE "No such file" NEVER "HDF5-DIAG" COMMAND ${matvec} --local-size 4 --output no/y.h5)

# The program's file against JAX's values.
kshard_add_test(matvec.output RANKS 4 ${passed} COMMAND ${matvec} --rows 64 --cols 256 --mesh x=2,y=2 --output y.h5)
add_executable(test_matvec_output test_matvec_output.cpp)
kshard_set_test_options(test_matvec_output)
target_link_libraries(test_matvec_output PRIVATE test_geometry GTest::gtest_main kshard::hdf5 MPI::MPI_CXX)
kshard_add_test(matvec.output_is_jaxs COMMAND $<TARGET_FILE:test_matvec_output>)
set_tests_properties(matvec.output PROPERTIES FIXTURES_SETUP matvec_output)
set_tests_properties(matvec.output_is_jaxs PROPERTIES FIXTURES_REQUIRED matvec_output)

function(add_layout_test name code expected)
  kshard_add_test(layout.${name} CODE ${code} ONCE "${expected}" LABELS no_gpu COMMAND ${layout} ${ARGN})
endfunction()
set(small --mesh x=2,y=3 --shape 12x8x9)
add_layout_test(picture 0 "6:12 │ rank 3 │ rank 4 │ rank 5 │.*at most 576 B" ${small} --spec x,None,y)
add_layout_test(json 0 [[{"rank": 5, "lo": .6, 0, 6., "hi": .12, 8, 9.}]] ${small} --spec "P('x', None, 'y')" --json)
add_layout_test(cost 0 "any rank:\n  sends 432 B to 2 peers\n  receives 432 B" ${small} --spec x,None,y --to x,y)
add_layout_test(huge 0 "of the 131072 ranks:\n  sends 255.0 MiB to 255 peers" --mesh x=512,y=256 --spec x,y --to x,None,y --shape
                16384x16384x16384 --dtype f64)
add_layout_test(nonsense 1 "expected ',' or '.'\n  x,.y y.\n       \\^" ${small} --spec "x,(y y)")

# Only that each case runs and its checks hold. Nothing here depends on a time.
kshard_add_test(bench.table RANKS 3 CODE 0 ONCE "halo: f64 13.3" COMMAND ${bench} --size 13 --rounds 1)
kshard_add_test(bench.json RANKS 4 CODE 0 ONCE [["case": "reshard"]] COMMAND ${bench} --size 16 --rounds 1 --json)
