# The programs under a real Slurm. Its launch plugins are those of Open MPI.
if(NOT MPI_CXX_LIBRARIES MATCHES "libmpi\\.")
  return()
endif()

function(add_slurm_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND")
  kshard_add_test(slurm.${name} LABELS slurm ${arg_UNPARSED_ARGUMENTS} ENVIRONMENT OMP_NUM_THREADS=1
                  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/with-slurm" ${arg_COMMAND})
  set_tests_properties(slurm.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "with-slurm: skipped" PROCESSORS 4)
endfunction()

set(srun srun --mpi=pmix)
set(batch_job "${CMAKE_CURRENT_SOURCE_DIR}/batch-job")
set(cpu_script --nodes=2 --ntasks-per-node=2 --cpus-per-task=1 "${PROJECT_SOURCE_DIR}/docs/slurm/cpu.sbatch")
set(matvec $<TARGET_FILE:kshard-matvec> --local-size 50 --output y.h5)

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
if(TARGET threads AND cores GREATER 1)
  add_slurm_test(threads CODE 0 ONCE "each rank has [0-9]+ threads" COMMAND env -u OMP_NUM_THREADS -u OPENBLAS_NUM_THREADS -u OMP_PROC_BIND
                 ${batch_job} none - --nodes=1 --ntasks-per-node=1 --cpus-per-task=2 "${PROJECT_SOURCE_DIR}/docs/slurm/cpu.sbatch"
                 $<TARGET_FILE:threads>)
endif()

if(KSHARD_PROTECT_MEMORY) # the rest does not depend on it
  return()
endif()

# Rank 0 shares memory with some ranks, and not with others.
add_slurm_test(doctor CODE 0 ONCE "\n +0 +0 [^\n]* to [12] on the node, [a-z_]+ to [23] off the node.*All [0-9]+ checks passed"
               COMMAND ${srun} --nodes=3 --ntasks=5 --ntasks-per-node=2 $<TARGET_FILE:kshard-doctor> --mebibytes 1)
add_slurm_test(writers CODE 0 ONCE "PASSED.* 3 tests" COMMAND ${srun} --nodes=3 --ntasks=5 --distribution=cyclic
               $<TARGET_FILE:test_io> --gtest_brief=1 --gtest_filter=Aggregators.*:Files.LongRuns*:Files.HaveTheSameBytes*)
add_slurm_test(linear CODE 0 ONCE "y:\n +-0.28306" COMMAND ${srun} --nodes=3 $<TARGET_FILE:kshard-linear>)
add_slurm_test(sbatch CODE 0 ONCE "on 4 ranks.*check +passed" COMMAND ${batch_job} none - ${cpu_script} ${matvec})
add_slurm_test(amd_script CODE 0 ONCE "on 4 ranks.*check +passed"
               COMMAND env SLURM_MPI_TYPE=pmix ${batch_job} none - --nodes=2 --ntasks-per-node=2 --cpus-per-task=1 --gpus-per-node=0
                       "${PROJECT_SOURCE_DIR}/docs/slurm/amd.sbatch" ${matvec})
foreach(signal USR1 TERM)
  add_slurm_test(${signal} CODE 0 ONCE "stopped with 640000"
                 COMMAND ${batch_job} ${signal} ready ${cpu_script} $<TARGET_FILE:failures> wait_for_a_signal)
endforeach()

# A failed launch can leave srun's status 0, so only the output counts.
string(JOIN " " matvec_line ${matvec})
add_slurm_test(wrong_plugin CODE 0 ONCE "use srun --mpi=pmix" NEVER "check +passed"
               COMMAND sh -c "srun --mpi=none --ntasks=2 ${matvec_line} || true")
add_slurm_test(no_srun CODE 0 ONCE "the job has 3 tasks, but this runs as one"
               COMMAND ${batch_job} none - --ntasks=3 "--wrap=${matvec_line}")

if(NOT TARGET kshard-pm)
  return()
endif()

# Each is signalled as soon as it has begun its output, long before its end.
add_slurm_test(pm CODE 0 ONCE "Stopped after step" COMMAND ${batch_job} USR1 pm.h5 ${cpu_script} $<TARGET_FILE:kshard-pm>
               --size 8 --steps 1000000)
add_slurm_test(ferro CODE 0 ONCE "Stopped after step" COMMAND ${batch_job} TERM ferro.h5 ${cpu_script}
               $<TARGET_FILE:kshard-ferro> --size 4 --steps 100000000)
