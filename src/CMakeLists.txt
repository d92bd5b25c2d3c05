configure_file("${PROJECT_SOURCE_DIR}/cmake/config.hpp.in" "${PROJECT_BINARY_DIR}/include/kshard/config.hpp")

add_library(kshard INTERFACE)
add_library(kshard::kshard ALIAS kshard)
install(TARGETS kshard EXPORT kshard)

function(kshard_add_part name)
  set(target kshard_${name})
  add_library(${target})
  add_library(kshard::${name} ALIAS ${target})
  kshard_set_options(${target})
  kshard_set_library_properties(${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(
    ${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # None of these changes a result. They let loops with a choice vectorise, and calls within the library inline.
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -fno-semantic-interposition
                                           $<$<NOT:$<BOOL:${KSHARD_GPU}>>:-fopenmp-simd>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_link_libraries(kshard INTERFACE ${target})
  install(TARGETS ${target} EXPORT kshard)
endfunction()

kshard_add_part(layout)
kshard_add_sources(kshard_layout layout layout balance chunks cost cuts dims error ghosts grid halo_planner index_map layout parse
                   partition planner print recut reshape_planner schedule slabs visualize)

kshard_add_part(core)
kshard_add_sources(kshard_core core platform affinity files host_memory job node path_lock replacement signal_catcher)
kshard_add_sources(kshard_core core core block context copier element host_copy index_check late_work memory pools
                   profiling protection queue stopwatch strided tuning)
if(KSHARD_GPU)
  kshard_add_sources(kshard_core core vendor device_gpu)
  kshard_add_sources(kshard_core sort vendor sort_gpu)
else()
  kshard_add_sources(kshard_core core vendor device_host sort_host)
  target_compile_definitions(kshard_core PRIVATE KSHARD_HIGHWAY=$<BOOL:${KSHARD_HIGHWAY}>)
  target_link_libraries(kshard_core PRIVATE $<$<BOOL:${KSHARD_HIGHWAY}>:hwy::hwy_contrib>)
endif()
kshard_add_sources(kshard_core comm vendor comm/gpu_aware)
kshard_add_sources(kshard_core comm comm axis_ranks call call_log checked_reduce communicator counts deferred_checks distributor mesh
                   mpi_channels network payload placement process_group ring runtime settings sharding
                   stall stop transfer vector_sum waiting)
kshard_add_sources(kshard_core array array alignment allocate any_array axes broadcast callback cells create exchange_plan
                   gather local movement replicas slice)
kshard_add_sources(kshard_core halos array boundary ghost_terms halo stencil)
kshard_add_sources(kshard_core lines array adjoint apply_along_axis pairwise pipelined_transpose rearrange reshape scan)
kshard_add_sources(kshard_core tridiagonal array/tridiagonal lines reduction_tree rotations solve thomas)
kshard_add_sources(kshard_core reductions array exact_sum histogram statistics)
kshard_add_sources(kshard_core axes array axis_extremes axis_moments axis_reduction axis_sum)
kshard_add_sources(kshard_core selection array compress copy_slices local_sort quantile sample_sort sort take)
kshard_add_sources(kshard_core lines array number_text print text)
kshard_add_sources(kshard_core random random arrays key permutation)
kshard_add_sources(kshard_core array tree abstract initialize paths place print rules)
find_library(KSHARD_RT_LIBRARY rt) # shm_open and timers, before glibc 2.34
mark_as_advanced(KSHARD_RT_LIBRARY)
target_link_libraries(
  kshard_core
  PUBLIC kshard_layout kshard::kokkos MPI::MPI_CXX Random123::Random123
  PRIVATE ${CMAKE_DL_LIBS} $<$<BOOL:${KSHARD_RT_LIBRARY}>:rt>)
if(KSHARD_GPU STREQUAL "HIP")
  # Only its headers are needed. Its CMake package would bring HIP's flags, which are Kokkos's to choose.
  find_path(KSHARD_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include REQUIRED)
  target_include_directories(kshard_core SYSTEM PRIVATE "${KSHARD_ROCPRIM_INCLUDE_DIR}")
elseif(KSHARD_GPU STREQUAL "CUDA" AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Without it, a call to a host constexpr function such as std::array's operator[] silently empties a user's kernel.
  target_compile_options(
    kshard_core
    INTERFACE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:KSHARD_STRICT_KERNELS>>>>:--expt-relaxed-constexpr>)
endif()

if(KSHARD_ENABLE_LINALG)
  kshard_add_part(linalg)
  if(KSHARD_GPU STREQUAL "CUDA")
    kshard_add_sources(kshard_linalg panels vendor/linalg cuda)
  else()
    kshard_add_sources(kshard_linalg vendor vendor/linalg kokkos_kernels) # slow to compile, and seldom changed
    kshard_add_sources(kshard_linalg panels vendor/linalg lapack)
    target_link_libraries(kshard_linalg PRIVATE kshard::kokkos_kernels ${CMAKE_DL_LIBS})
  endif()
  kshard_add_sources(kshard_linalg elements linalg arguments basics local/elementwise matrices norm print)
  kshard_add_sources(kshard_linalg conditioning linalg conditioning/condition conditioning/scaling)
  kshard_add_sources(kshard_linalg conditioning linalg/solvers cg gmres krylov_system lbfgs minres)
  kshard_add_sources(kshard_linalg panels linalg local/blas local/lapack solvers/substitution)
  kshard_add_sources(kshard_linalg panels linalg/distribution block_cyclic cyclic_matrix patch)
  kshard_add_sources(kshard_linalg panels linalg/factorizations cholesky factor lu pivot_search)
  kshard_add_sources(kshard_linalg panels linalg/products adjoint batched matmat matmul matmul_cost product tensordot)
  kshard_add_sources(kshard_linalg spectral linalg/qr lstsq panel_qr qr tsqr)
  kshard_add_sources(kshard_linalg spectral linalg/spectral cut_eigenproblem eigh eigsh field_block polar randomized_svd svd)
  kshard_add_sources(kshard_linalg elements nn linear print)
  if(KSHARD_ELPA)
    kshard_add_sources(kshard_linalg elpa linalg/spectral elpa)
    target_link_libraries(kshard_linalg PRIVATE KshardELPA::elpa)
  endif()
  target_link_libraries(kshard_linalg PUBLIC kshard_core PRIVATE kshard::solver)
endif()

if(KSHARD_ENABLE_FFT)
  kshard_add_part(fft)
  kshard_add_sources(kshard_fft fft fft four_step geometry hermitian operators pass pipeline power print stages transform wisdom)
  kshard_add_sources(kshard_fft walls fft adjoint trigonometric_kernel trigonometric_terms trigonometric_vector)
  kshard_add_sources(kshard_fft poisson fft mode_systems poisson poisson_wall second_difference)
  if(KSHARD_GPU STREQUAL "CUDA")
    kshard_add_sources(kshard_fft fft vendor/fft cufft)
  else()
    kshard_add_sources(kshard_fft fft vendor/fft fftw)
    file(STRINGS "${KshardFFTW_INCLUDE_DIR}/fftw3.h" tells_threads REGEX planner_nthreads LIMIT_COUNT 1) # since 3.3.9
    string(COMPARE NOTEQUAL "${tells_threads}" "" tells_threads)
    target_compile_definitions(kshard_fft PRIVATE KSHARD_FFTW_TELLS_THREADS=${tells_threads})
  endif()
  target_link_libraries(kshard_fft PUBLIC kshard_core PRIVATE kshard::fft_kernels)
endif()

if(KSHARD_ENABLE_IO)
  kshard_add_part(io)
  kshard_add_sources(kshard_io io io aggregators attribute dataset_properties driver file hdf5 hyperslab journaled_file open_file
                     parallel_chunks rewrite serial_file slab_rounds two_phase writing)
  kshard_add_sources(kshard_io checkpoints io background_write checkpoint_file checkpoint_folder checkpoint_writer checkpoints
                     checksum print seal series)
  kshard_add_sources(kshard_io io io catalog decoding reading stored_attributes types virtual_sources)
  kshard_add_sources(kshard_io checkpoints io xdmf xdmf_series xdmf_text)
  target_link_libraries(kshard_io PUBLIC kshard_core PRIVATE kshard::hdf5 Threads::Threads)
  # A prefix such as conda's may hold GNU's iconv.h, which hides the C library's and needs a library of its own.
  find_library(KSHARD_ICONV_LIBRARY iconv)
  mark_as_advanced(KSHARD_ICONV_LIBRARY)
  if(KSHARD_ICONV_LIBRARY)
    target_link_libraries(kshard_io PRIVATE "${KSHARD_ICONV_LIBRARY}")
  endif()
endif()

if(KSHARD_ENABLE_PARTICLES)
  kshard_add_part(particles)
  kshard_add_sources(kshard_particles sets particles balance migrate migration_plan moves print row_order rows sort store views)
  kshard_add_sources(kshard_particles paint particles interpolation paint)
  kshard_add_sources(kshard_particles derivatives particles derivatives)
  target_link_libraries(kshard_particles PUBLIC kshard_core)
  if(KSHARD_ENABLE_IO)
    kshard_add_sources(kshard_particles sets particles files)
    target_link_libraries(kshard_particles PUBLIC kshard_io)
  endif()
endif()

if(KSHARD_ENABLE_COSMOLOGY)
  kshard_add_part(cosmology)
  kshard_add_sources(kshard_cosmology start cosmology background linear_field lpt measure print spectrum)
  kshard_add_sources(kshard_cosmology run cosmology force_mesh gravity leapfrog model reversal)
  target_link_libraries(kshard_cosmology PUBLIC kshard_fft kshard_particles)
endif()

if(KSHARD_ENABLE_C)
  add_subdirectory(c)
endif()
if(KSHARD_ENABLE_FORTRAN)
  add_subdirectory(fortran)
endif()
