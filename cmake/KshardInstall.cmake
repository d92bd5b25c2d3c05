include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/kshard")
configure_package_config_file(cmake/kshardConfig.cmake.in kshardConfig.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(kshardConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(DIRECTORY include/kshard "${PROJECT_BINARY_DIR}/include/kshard" TYPE INCLUDE)
install(EXPORT kshard NAMESPACE kshard:: FILE kshardTargets.cmake DESTINATION "${package_dir}")
install(FILES "${PROJECT_BINARY_DIR}/kshardConfig.cmake" "${PROJECT_BINARY_DIR}/kshardConfigVersion.cmake"
              cmake/KshardDependencies.cmake DESTINATION "${package_dir}")
install(DIRECTORY cmake/modules DESTINATION "${package_dir}")
