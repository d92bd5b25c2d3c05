# Installs this build, and builds and runs an outside project against it.
if(NOT KSHARD_ENABLE_IO OR NOT KSHARD_ENABLE_LINALG)
  return()
endif()
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
set(consumer "${CMAKE_CURRENT_BINARY_DIR}/consumer")

kshard_add_test(package.install LABELS no_gpu COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
string(REPLACE ";" ":" search_path "${prefix};${CMAKE_PREFIX_PATH}")
kshard_add_test(
  package.build
  LABELS no_gpu
  ENVIRONMENT "CMAKE_PREFIX_PATH=${search_path}"
  COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/consumer" "${consumer}"
          --build-generator "${CMAKE_GENERATOR}" --build-noclean
          --build-options "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
                          "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")
kshard_add_test(package.run RANKS 4 CODE 0 ONCE "largest slope 190" COMMAND "${consumer}/slope")
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(package.build PROPERTIES FIXTURES_SETUP consumer FIXTURES_REQUIRED installed)
set_tests_properties(package.run PROPERTIES FIXTURES_REQUIRED consumer)

if(KSHARD_BUILD_APPS)
  kshard_add_test(package.program RANKS 2 CODE 0 ONCE "check +passed" COMMAND "${prefix}/${CMAKE_INSTALL_BINDIR}/kshard-matvec" --local-size 9)
  set_tests_properties(package.program PROPERTIES FIXTURES_REQUIRED installed)
endif()
