if(NOT KSHARD_ENABLE_LINALG OR NOT KSHARD_ENABLE_FFT OR NOT KSHARD_ENABLE_IO OR NOT KSHARD_ENABLE_PARTICLES)
  message(FATAL_ERROR "The programs need every optional part; set all KSHARD_ENABLE_ options, or KSHARD_BUILD_APPS=OFF")
endif()
find_package(CLI11 2 REQUIRED)
if(KSHARD_ICONV_LIBRARY)
  set(Iconv_IS_BUILT_IN OFF)
endif()
find_package(Iconv REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_library(kshard_app_common STATIC)
kshard_add_sources(kshard_app_common options common command_line config text text_file)
kshard_set_options(kshard_app_common)
target_include_directories(kshard_app_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(kshard_app_common PRIVATE -O1) # CLI11 is slow to compile, and runs once
target_link_libraries(kshard_app_common PUBLIC kshard::layout fmt::fmt PRIVATE CLI11::CLI11 Iconv::Iconv)

function(kshard_add_app name)
  add_executable(kshard-${name})
  kshard_set_options(kshard-${name})
  file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(kshard-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                                                  INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET kshard-${name} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")
  target_link_libraries(kshard-${name} PRIVATE kshard_app_common ${ARGN})
  install(TARGETS kshard-${name})
endfunction()

kshard_add_app(matvec kshard::kshard)
target_sources(kshard-matvec PRIVATE matvec/main.cpp)

kshard_add_app(linear kshard::kshard)
target_sources(kshard-linear PRIVATE linear/main.cpp)

kshard_add_app(layout)
target_sources(kshard-layout PRIVATE layout/main.cpp)

find_package(PNG REQUIRED)
add_library(kshard_app_run STATIC)
kshard_add_sources(kshard_app_run run common picture progress run together)
kshard_set_options(kshard_app_run)
target_link_libraries(kshard_app_run PUBLIC kshard_app_common kshard::kshard PRIVATE PNG::PNG)

kshard_add_app(show kshard_app_run)
kshard_add_sources(kshard-show show show main scan)

# The simulations' physics is in libraries, which kshard-bench and the tests use too.
function(kshard_add_simulation name)
  add_library(kshard_app_${name} STATIC)
  kshard_add_sources(kshard_app_${name} ${name} ${name} ${ARGN})
  kshard_set_options(kshard_app_${name})
  target_link_libraries(kshard_app_${name} PUBLIC kshard_app_run)
  kshard_add_app(${name} kshard_app_${name})
  kshard_add_sources(kshard-${name} ${name}_main ${name} main options)
endfunction()
kshard_add_simulation(pm cosmology gravity start)
kshard_add_simulation(ferro crystal dynamics pair_force record validity)

# Their readers are units of their own, which Kokkos's headers stay out of.
target_sources(kshard_app_pm PRIVATE pm/spectrum_file.cpp pm/spectrum_words.cpp)
target_sources(kshard_app_ferro PRIVATE ferro/material.cpp)
set_source_files_properties(pm/spectrum_file.cpp pm/spectrum_words.cpp ferro/material.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(kshard_app_ferro PRIVATE nlohmann_json::nlohmann_json)

kshard_add_app(doctor kshard_app_run kshard::hdf5 kshard::fft_kernels ${CMAKE_DL_LIBS})
kshard_add_sources(kshard-doctor doctor doctor algebra_checks array_checks main survey)
get_cmake_property(built_with CACHE_VARIABLES)
list(FILTER built_with INCLUDE REGEX "^(BUILD_SHARED_LIBS|KSHARD_ENABLE_.*|KSHARD_NATIVE|KSHARD_PROTECT_MEMORY)$")
set(options "${CMAKE_BUILD_TYPE}")
foreach(option IN LISTS built_with)
  if(${option})
    string(APPEND options " ${option}")
  endif()
endforeach()
file(CONFIGURE OUTPUT doctor/build.hpp CONTENT [[
#define KSHARD_BUILD_OPTIONS "@options@"
#define KSHARD_COMPILER "@CMAKE_CXX_COMPILER_ID@ @CMAKE_CXX_COMPILER_VERSION@"
]])
target_include_directories(kshard-doctor PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(poisson examples/poisson.cpp)
kshard_set_options(poisson)
target_link_libraries(poisson PRIVATE kshard::kshard)

add_subdirectory(bench)
