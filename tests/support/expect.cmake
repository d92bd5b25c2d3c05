# Runs a command, and checks how it ends.
#
#   cmake -DCODE=<exit code, or "failure"> [-DONCE=<regex>] [-DNEVER=<regex>] -P expect.cmake -- <command>...
#
# ONCE must match the output exactly once, and NEVER not at all.
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE ${last})
  if(DEFINED command)
    list(APPEND command "${CMAKE_ARGV${i}}")
  elseif(CMAKE_ARGV${i} STREQUAL "--")
    set(command "")
  endif()
endforeach()

execute_process(COMMAND ${command} RESULT_VARIABLE code OUTPUT_VARIABLE output ERROR_VARIABLE output)
message("${output}")
if(NOT code STREQUAL CODE AND NOT (CODE STREQUAL "failure" AND NOT code STREQUAL "0"))
  message(FATAL_ERROR "The exit code is ${code}, not ${CODE}")
endif()
if(ONCE)
  string(REGEX REPLACE "${ONCE}" "<match>" marked "${output}")
  string(REGEX MATCHALL "<match>" matches "${marked}")
  list(LENGTH matches count)
  if(NOT count EQUAL 1)
    message(FATAL_ERROR "The output has '${ONCE}' ${count} times, not once")
  endif()
endif()
if(NEVER AND output MATCHES "${NEVER}")
  message(FATAL_ERROR "The output has '${NEVER}'")
endif()
