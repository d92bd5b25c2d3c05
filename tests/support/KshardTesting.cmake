# How tests are launched. Set MPIEXEC_EXECUTABLE, MPIEXEC_NUMPROC_FLAG and MPIEXEC_PREFLAGS for another launcher.

set(KSHARD_TEST_RANKS 1 2 3 4 6 7 CACHE STRING "The numbers of ranks that tests run on")
set(KSHARD_TEST_FLAGS -O1 CACHE STRING "The optimisation of the tests' own code, outside Debug builds")

execute_process(COMMAND "${MPIEXEC_EXECUTABLE}" --version OUTPUT_VARIABLE launcher ERROR_QUIET)
string(REGEX MATCH "Open MPI|OpenRTE" is_open_mpi "${launcher}")

# The launchers of other MPIs ignore Open MPI's variables. MPI itself leaks, so leak reports would only be noise.
set(test_environment
    KSHARD_CHECK=0
    KSHARD_CHECK_SECONDS=100
    OPENBLAS_NUM_THREADS=1
    OMP_PROC_BIND=false
    OMP_WAIT_POLICY=passive
    OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_hwloc_base_binding_policy=none
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)

# kshard_add_test(<name> [RANKS n] [CODE code] [ONCE regex] [NEVER regex] [LABELS ...] [ENVIRONMENT ...] COMMAND ...)
#
# Without RANKS the command runs bare. CODE, ONCE and NEVER are those of expect.cmake. The label "no_gpu" marks a test
# that runs in a build for GPUs without one.
function(kshard_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS;CODE;ONCE;NEVER" "LABELS;ENVIRONMENT;COMMAND")
  set(threads 2)
  if(arg_RANKS)
    list(INSERT arg_COMMAND 1 ${MPIEXEC_POSTFLAGS} "")
    list(PREPEND arg_COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} ${MPIEXEC_PREFLAGS})
    if(arg_RANKS GREATER 2)
      set(threads 1)
    endif()
  endif()
  if(arg_CODE STREQUAL "1") # every rank ends by itself, so the launcher need not sleep between its signals
    list(APPEND arg_ENVIRONMENT OMPI_MCA_odls_base_sigkill_timeout=0)
  endif()
  if(DEFINED arg_CODE)
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" "-DCODE=${arg_CODE}" "-DONCE=${arg_ONCE}" "-DNEVER=${arg_NEVER}" -P
                                  "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/expect.cmake" -- ${arg_COMMAND})
  else()
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
  endif()
  set(environment ${test_environment} OMP_NUM_THREADS=${threads} ${arg_ENVIRONMENT})
  # A job of Open MPI 4 that ends removes its session folders, which another that starts may be making. Emulated hosts
  # share /tmp, and need the usual folders, which are named by host.
  if(NOT arg_LABELS MATCHES "hosts|slurm")
    string(MD5 key "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    list(APPEND environment OMPI_MCA_orte_top_session_dir=/tmp/ompi.${key})
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS "${arg_LABELS}" ENVIRONMENT "${environment}")
  if(arg_RANKS)
    set_tests_properties(${name} PROPERTIES PROCESSORS ${arg_RANKS})
  endif()
endfunction()

# A target that is WITHOUT_KOKKOS never goes to nvcc, whose flags KSHARD_TEST_FLAGS may hold.
function(kshard_set_test_options target)
  if("WITHOUT_KOKKOS" IN_LIST ARGN)
    set(KSHARD_TEST_FLAGS -O1)
  endif()
  kshard_set_options(${target})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests" "${PROJECT_SOURCE_DIR}/src")
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${KSHARD_TEST_FLAGS}>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# kshard_add_suite(<name> FOLDER folder FILES ... [RANKS ...] [LINK ...] [LABELS ...]): one program of GoogleTest files
# named test_<file>.cpp, run on each number of ranks. On 4 ranks it runs with KSHARD_CHECK=1.
function(kshard_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "FILES;RANKS;LINK;LABELS")
  add_executable(test_${name})
  kshard_set_test_options(test_${name})
  list(TRANSFORM arg_FILES PREPEND test_)
  kshard_add_sources(test_${name} ${name} ${arg_FOLDER} ${arg_FILES})
  target_link_libraries(test_${name} PRIVATE test_main test_geometry ${arg_LINK})
  if(NOT arg_RANKS)
    set(arg_RANKS ${KSHARD_TEST_RANKS})
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    set(check 0)
    if(ranks EQUAL 4)
      set(check 1)
    endif()
    kshard_add_test(${name}.${ranks} RANKS ${ranks} LABELS ${arg_LABELS} ENVIRONMENT KSHARD_CHECK=${check}
                    COMMAND $<TARGET_FILE:test_${name}> --gtest_brief=1)
  endforeach()
endfunction()
