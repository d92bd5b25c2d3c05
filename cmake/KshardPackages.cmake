# `cpack -G TGZ` and `cpack -G DEB`: the libraries, headers, programs and manual.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_CONTACT "The kshard developers")
set(CPACK_PACKAGE_DESCRIPTION "Arrays cut over a grid of MPI ranks, with halos, linear algebra, FFTs and HDF5 files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS mpi-default-bin)
# What building against it needs, and running the programs does not.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "mpi-default-dev, libtrilinos-kokkos-kernels-dev, libopenblas-dev, libelpa-dev, libscalapack-openmpi-dev, libhdf5-mpi-dev, libfftw3-dev, libfmt-dev, libhwy-dev, librandom123-dev, gfortran")
include(CPack)
