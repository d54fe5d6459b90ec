# Stand-ins for what cannot run on a test machine. They are never installed.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/stand-ins)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/stand-ins)

# add_gpu_stand_in(nvidia-ml 1 SOURCE...) makes libnvidia-ml.so.1.
function(add_gpu_stand_in name version)
  add_library(stand-in-${name} SHARED ${ARGN} gpu/scenario.c)
  target_link_libraries(stand-in-${name} PRIVATE Threads::Threads m)
  target_link_options(stand-in-${name} PRIVATE LINKER:-Bsymbolic)
  set_target_properties(stand-in-${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
endfunction()

file(GLOB NVML_STAND_IN CONFIGURE_DEPENDS gpu/stand_in_nvml*.c)
add_gpu_stand_in(nvidia-ml 1 ${NVML_STAND_IN})
add_gpu_stand_in(nvidia-ml-old 1 ${NVML_STAND_IN})
target_link_options(stand-in-nvidia-ml-old PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/gpu/old_nvml.map)

add_gpu_stand_in(cuda 1 gpu/cuda/cuda.c gpu/cuda/model.c gpu/cuda/ptx.c)
add_gpu_stand_in(cublas 13 gpu/cuda/cublas.c)
add_gpu_stand_in(nccl 2 gpu/cuda/nccl.c)
target_link_libraries(stand-in-cublas PRIVATE stand-in-cuda)
target_link_libraries(stand-in-nccl PRIVATE stand-in-cuda)
# Tests copy them to other hosts, where LD_LIBRARY_PATH alone should find them.
set_target_properties(stand-in-cublas stand-in-nccl PROPERTIES SKIP_BUILD_RPATH ON)

add_subdirectory(fuzz)

# Preloaded in place of the kernel's counters.
add_library(perf_stand_in MODULE containers/stand_ins/perf.c)
target_link_libraries(perf_stand_in ${CMAKE_DL_LIBS})
set_target_properties(perf_stand_in PROPERTIES PREFIX "" OUTPUT_NAME perf)

if(MPI_C_FOUND)
  add_library(flip-a-bit SHARED programs/flip_a_bit.c)
  target_link_libraries(flip-a-bit MPI::MPI_C)
  foreach(name all_reduce all_gather alltoall)
    add_executable(${name}_perf_mpi programs/stand_in_nccl_tests.c)
    target_link_libraries(${name}_perf_mpi base MPI::MPI_C)
  endforeach()
endif()

# These drive one part of the controller by itself.
add_executable(ec2-probe ec2/ec2_probe.c)
add_executable(kube-probe kubernetes/kube_probe.c)
add_executable(watch-month ../bench/watch_month.c)
foreach(driver ec2-probe kube-probe watch-month)
  target_link_libraries(${driver} controller)
endforeach()

# Watches the machine beside the tests that judge speed.
add_executable(evenness noise/evenness.c)
target_link_libraries(evenness node)
