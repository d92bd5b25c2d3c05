# Finds ELPA through pkg-config, under any of the names that its builds have. The target is KshardELPA::elpa.

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_search_module(KshardELPA QUIET IMPORTED_TARGET elpa>=2022.11 elpa_openmp>=2022.11)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  KshardELPA
  REQUIRED_VARS KshardELPA_LINK_LIBRARIES
  VERSION_VAR KshardELPA_VERSION
  REASON_FAILURE_MESSAGE "Add the prefix of an ELPA of 2022.11 or later, built with the same MPI, to CMAKE_PREFIX_PATH.")
if(KshardELPA_FOUND AND NOT TARGET KshardELPA::elpa)
  add_library(KshardELPA::elpa INTERFACE IMPORTED)
  target_link_libraries(KshardELPA::elpa INTERFACE PkgConfig::KshardELPA)
endif()
