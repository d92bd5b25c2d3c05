# What the quick start finds out for a CUDA build, on machines made of a stand-in for nvidia-smi and of empty packages.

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

file(WRITE "${here}/gpu/lib64/cmake/Kokkos/KokkosConfig.cmake" "set(Kokkos_DEVICES CUDA;SERIAL)\n")
file(WRITE "${here}/cpu/lib/cmake/Kokkos/KokkosConfig.cmake" "set(Kokkos_DEVICES SERIAL)\n")

function(add_query name machine question code expected)
  kshard_add_test(
    toolchain.${name} LABELS no_gpu CODE ${code} ONCE "${expected}"
    COMMAND env -u CUDAARCHS -u CUDA_VISIBLE_DEVICES -u CMAKE_PREFIX_PATH "PATH=${here}/${machine}:$ENV{PATH}" ${ARGN}
            "${PROJECT_SOURCE_DIR}/cmake/toolchain/query-cuda" ${question})
endfunction()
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
