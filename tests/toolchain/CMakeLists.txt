# What the quick start finds out for a build for GPUs, on machines made of stand-ins for the vendors' tools and of empty
# packages.

set(here "${CMAKE_CURRENT_BINARY_DIR}")

function(add_machine name list capabilities)
  file(WRITE "${here}/${name}/nvidia-smi"
       "#!/bin/sh\nif [ $1 = --list-gpus ]; then printf '${list}\\n'; else printf '${capabilities}\\n'; fi\n")
  file(CHMOD "${here}/${name}/nvidia-smi" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()
add_machine(ada "GPU 0: L40\\nGPU 1: L40\\nGPU 2: L40" "8.9\\n8.9\\n8.9")
add_machine(mixed "GPU 0: A100\\nGPU 1: RTX 5090" "8.0\\n12.0")
add_machine(old_driver "GPU 0: A100" "Not a valid field")
add_machine(no_driver "NVIDIA-SMI has failed" "NVIDIA-SMI has failed")

function(add_amd_machine name agents)
  file(WRITE "${here}/${name}/rocm_agent_enumerator" "#!/bin/sh\nprintf '${agents}\\n'\n")
  file(CHMOD "${here}/${name}/rocm_agent_enumerator" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()
add_amd_machine(mi100 "gfx000\\ngfx908\\ngfx908:xnack-\\ngfx908")
add_amd_machine(mixed "gfx1030\\ngfx90a")
add_amd_machine(no_driver "gfx000")

file(WRITE "${here}/gpu/lib64/cmake/Kokkos/KokkosConfig.cmake" "set(Kokkos_DEVICES CUDA;SERIAL)\n")
file(WRITE "${here}/cpu/lib/cmake/Kokkos/KokkosConfig.cmake" "set(Kokkos_DEVICES SERIAL)\n")

function(add_query name machine question code expected)
  kshard_add_test(
    toolchain.${backend}.${name} LABELS no_gpu CODE ${code} ONCE "${expected}"
    COMMAND env -u CUDAARCHS -u CUDA_VISIBLE_DEVICES -u HCC_AMDGPU_TARGET -u HIP_VISIBLE_DEVICES -u ROCR_VISIBLE_DEVICES
            -u CMAKE_PREFIX_PATH "PATH=${here}/${machine}:$ENV{PATH}" ${ARGN}
            "${PROJECT_SOURCE_DIR}/cmake/toolchain/query-gpu" ${backend} ${question})
endfunction()

set(backend cuda)
add_query(own_card ada architecture 0 "^89\n$")
add_query(cudaarchs ada architecture 0 "^80\n$" CUDAARCHS=80-real)
add_query(other_card ada architecture 1 "sm_89, and cannot run" CUDAARCHS=90)
add_query(cross_build ada architecture 0 "^100\n$" CUDAARCHS=100 CUDA_VISIBLE_DEVICES=-1)
add_query(unknown_card old_driver architecture 1 "give it in CUDAARCHS")
add_query(bad_cudaarchs ada architecture 1 "must be one number" CUDAARCHS=all)
add_query(mixed_cards mixed architecture 1 "120 80.*CUDAARCHS")
add_query(no_card no_driver architecture 0 "^90\n$")
add_query(gpus ada gpus 0 "^3\n$")
add_query(visible_gpus ada gpus 0 "^2\n$" CUDA_VISIBLE_DEVICES=2,0)
add_query(hidden_gpus ada gpus 0 "^0\n$" CUDA_VISIBLE_DEVICES=-1)
add_query(no_gpus no_driver gpus 0 "^0\n$")
add_query(site_kokkos ada kokkos 0 "lib64/cmake/Kokkos\n$" "CMAKE_PREFIX_PATH=${here}/ada:${here}/gpu")
add_query(host_kokkos ada kokkos 1 "no CUDA backend" "CMAKE_PREFIX_PATH=${here}/cpu")

set(backend hip)
add_query(own_card mi100 architecture 0 "^gfx908\n$")
add_query(other_card mi100 architecture 1 "gfx908, and cannot run gfx90a" HCC_AMDGPU_TARGET=gfx90a)
add_query(cross_build mi100 architecture 0 "^gfx90a\n$" HCC_AMDGPU_TARGET=gfx90a HIP_VISIBLE_DEVICES=-1)
add_query(two_targets mi100 architecture 1 "must be one name" HCC_AMDGPU_TARGET=gfx908,gfx90a)
add_query(mixed_cards mixed architecture 1 "gfx1030 gfx90a.*HCC_AMDGPU_TARGET")
add_query(no_card no_driver architecture 0 "^gfx90a\n$")
add_query(gpus mi100 gpus 0 "^3\n$")
add_query(visible_gpus mi100 gpus 0 "^2\n$" ROCR_VISIBLE_DEVICES=2,0)
add_query(no_gpus no_driver gpus 0 "^0\n$")
add_query(other_kokkos mi100 kokkos 1 "no HIP backend" "CMAKE_PREFIX_PATH=${here}/gpu")

if(KSHARD_GPU STREQUAL "HIP")
  kshard_add_test(
    toolchain.hip.fft_refused LABELS no_gpu CODE 1 ONCE "kshard::fft cannot be built for HIP"
    COMMAND "${CMAKE_COMMAND}" -S "${PROJECT_SOURCE_DIR}" -B "${here}/with_fft" -G "${CMAKE_GENERATOR}" -DKSHARD_ENABLE_FFT=ON
            "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DKokkos_DIR=${Kokkos_DIR}")
endif()
