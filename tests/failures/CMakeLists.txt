add_executable(failures)
kshard_add_sources(failures failures . bad_accesses failures mismatched_calls signals)
kshard_set_test_options(failures)
target_link_libraries(failures PRIVATE kshard::core)

function(add_failure name)
  kshard_add_test(failures.${name} ${ARGN} COMMAND $<TARGET_FILE:failures> ${name})
endfunction()

add_failure(throw_everywhere RANKS 4 CODE 1 ONCE "kshard: error: zeros: shape \\(-1\\)" NEVER "MPI_ABORT|error on rank")
add_failure(throw_on_one_rank RANKS 3 CODE failure ONCE "kshard: error on rank 1: the input is bad")
add_failure(skip_a_collective RANKS 2 CODE failure ONCE "not every rank has come to sum of"
            ENVIRONMENT KSHARD_CHECK=1 KSHARD_CHECK_SECONDS=1)
foreach(name skip_the_last_sum swap_the_last_halos end_with_own_keys add_vectors_of_two_lengths)
  add_failure(${name} RANKS 3) # it passes by the cause that it ends with
  set_tests_properties(failures.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*the ranks make different calls")
endforeach()
# Open MPI may raise this one on MPI_COMM_WORLD, whose handler is the user's.
set_property(TEST failures.add_vectors_of_two_lengths APPEND PROPERTY PASS_REGULAR_EXPRESSION MPI_ERR_TRUNCATE)
add_failure(keep_static_mesh RANKS 2 CODE 0 NEVER "outlived|error")
add_failure(keep_static_array CODE 0 ONCE "an array outlived Kokkos::finalize")
add_failure(drop_a_plan_and_end RANKS 3 CODE 0 ONCE "got 1" NEVER "never finished|outlived")
add_failure(own_the_runtime CODE 0 ONCE "sum 640000")
add_failure(start_nothing CODE 0 ONCE "MPI is not running")
foreach(name terminate_after_a_request terminate_after_another_signal terminate_twice terminate_unheard)
  add_failure(${name} CODE failure ONCE "waiting for the end" NEVER "went on|error")
endforeach()
add_failure(repeat_a_signal_and_end RANKS 3 CODE 0 ONCE "ended by itself")
if(NOT Kokkos_ENABLE_CUDA)
  kshard_add_test(failures.small_shm CODE 0 ONCE "the first mesh has shared_memory, and the last mpi"
                  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/with-small-shm" "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 8
                          ${MPIEXEC_PREFLAGS} $<TARGET_FILE:failures> ${MPIEXEC_POSTFLAGS} make_five_meshes)
  set_tests_properties(failures.small_shm PROPERTIES SKIP_REGULAR_EXPRESSION "with-small-shm: skipped" PROCESSORS 8)
endif()
set(alone $<TARGET_FILE:failures> keep_static_mesh)
kshard_add_test(failures.foreign_mpirun CODE 1 ONCE "each is alone in MPI" ENVIRONMENT MPI_LOCALNRANKS=2 PMI_SIZE=2 COMMAND ${alone})
kshard_add_test(failures.unchecked_launch CODE 0 NEVER "alone" ENVIRONMENT MPI_LOCALNRANKS=2 PMI_SIZE=2 KSHARD_LAUNCH_CHECKS=0
                COMMAND ${alone})
kshard_add_test(failures.print_arguments CODE 3 ONCE ".print_arguments..--help..--threads=9.\n" NEVER "Kokkos Core"
                COMMAND $<TARGET_FILE:failures> print_arguments --help --kokkos-disable-warnings --threads=9)
if(NOT Kokkos_ENABLE_CUDA) # where each thread prints
  add_failure(read_beyond_the_ghosts CODE failure ONCE "offset \\(-2, 0\\) is outside .-1, 2. x .-1, 2.: give the array wider" ENVIRONMENT OMP_NUM_THREADS=1)
  add_failure(read_an_unfilled_corner CODE failure ONCE "offset \\(1, 1\\) is outside[^\n]*corners" ENVIRONMENT OMP_NUM_THREADS=1)
endif()
if(KSHARD_PROTECT_MEMORY)
  add_failure(read_another_ranks_cell RANKS 2 CODE failure ONCE "the index \\(6\\) is outside .0, 4." ENVIRONMENT OMP_NUM_THREADS=1)
  add_failure(read_on_host CODE failure ONCE "Invalid permissions")
  add_failure(hand_to_mpi CODE failure ONCE "Invalid permissions")
endif()

if(KSHARD_ENABLE_LINALG)
  add_executable(failed_operator failed_operator.cpp)
  kshard_set_test_options(failed_operator)
  target_link_libraries(failed_operator PRIVATE kshard::linalg)
  kshard_add_test(failures.operator RANKS 2 CODE failure ONCE "error on rank 1: cg: the table is too short"
                  COMMAND $<TARGET_FILE:failed_operator>)
endif()

if(KSHARD_ENABLE_IO)
  find_package(Threads REQUIRED)
  add_executable(killed_checkpoint killed_checkpoint.cpp)
  kshard_set_test_options(killed_checkpoint)
  target_link_libraries(killed_checkpoint PRIVATE kshard::io Threads::Threads)

  add_executable(failed_close failed_close.cpp)
  kshard_set_test_options(failed_close)
  target_link_libraries(failed_close PRIVATE kshard::io)
  kshard_add_test(failures.close RANKS 2 CODE failure ONCE "close: cannot create 'taken.h5'" COMMAND $<TARGET_FILE:failed_close>)

  # On two ranks, both write.
  function(add_kill moment ranks)
    set(name killed.${moment}_on_${ranks})
    kshard_add_test(${name} RANKS ${ranks} CODE failure NEVER "kshard: error" COMMAND $<TARGET_FILE:killed_checkpoint> ${name} ${moment})
    kshard_add_test(${name}.restart RANKS 3 CODE 0 ONCE "step [12] is whole, and then 1 file" COMMAND $<TARGET_FILE:killed_checkpoint> ${name})
    set_tests_properties(${name} PROPERTIES FIXTURES_SETUP ${name})
    set_tests_properties(${name}.restart PROPERTIES FIXTURES_REQUIRED ${name})
  endfunction()
  add_kill(opened 1)
  add_kill(half 1)
  add_kill(written 1)
  add_kill(half 2)
  add_kill(renamed 2)
endif()
