# The relocatable tree that `cmake --install` writes, tools/bundle packs, and a wheel holds.
# See docs/dev/packaging.md.
option(AMPBENCH_CARRY_LIBRARIES "Install the shared libraries that ours need, unless auditwheel is to add them" ON)
set(AMPBENCH_MORE_MODULES "" CACHE STRING "CUDA modules of another major version to install, with their .needs")

set(shipped ampbench ampbench_bench ampbench_cpu)
foreach(target IN LISTS shipped ITEMS ampbench_shared)
  # DT_RPATH rather than DT_RUNPATH, since only the first also serves the needs of the libraries that we carry.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
set_target_properties(ampbench ampbench_bench PROPERTIES INSTALL_RPATH $ORIGIN/../lib/ampbench)
set_target_properties(ampbench_shared PROPERTIES INSTALL_RPATH $ORIGIN/ampbench)
set_target_properties(ampbench_cpu PROPERTIES INSTALL_RPATH $ORIGIN)
# Or CMake pads the built files' paths with empty entries, which mean the current folder.
set_target_properties(${shipped} ampbench_shared PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

if(AMPBENCH_HAS_CUDA)
  list(APPEND shipped ampbench_cuda)
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libampbench_cuda${CUDAToolkit_VERSION_MAJOR}.needs
          DESTINATION lib/ampbench)
endif()
if(TARGET ampbench_nvtx)
  list(APPEND shipped ampbench_nvtx)
endif()
add_custom_target(ampbench_shipped)
add_dependencies(ampbench_shipped ${shipped} ampbench_shared)

install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")  # Or CMake 4 warns of conda's paths.
set(from_glibc "^ld-linux" "^lib(c|dl|m|mvec|pthread|resolv|rt|util)\\.so")
set(from_nvidia "^lib(cublas|cuda|cudnn|cupti|nv)")
if(AMPBENCH_CARRY_LIBRARIES)
  set(and_their_needs RUNTIME_DEPENDENCIES PRE_EXCLUDE_REGEXES ${from_glibc} ${from_nvidia})
endif()
install(TARGETS ${shipped} ${and_their_needs} RUNTIME DESTINATION bin LIBRARY DESTINATION lib/ampbench)
install(FILES ${AMPBENCH_MORE_MODULES} DESTINATION lib/ampbench)

# For find_package(ampbench), from the installed tree or from the build folder.
include(CMakePackageConfigHelpers)
set(package lib/cmake/ampbench)
install(TARGETS ampbench_shared EXPORT ampbench LIBRARY DESTINATION lib)
install(DIRECTORY harness/include/ DESTINATION include)
install(EXPORT ampbench NAMESPACE ampbench:: FILE ampbench-config.cmake DESTINATION ${package})
export(EXPORT ampbench NAMESPACE ampbench:: FILE ${PROJECT_BINARY_DIR}/${package}/ampbench-config.cmake)
write_basic_package_version_file(${package}/ampbench-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/${package}/ampbench-config-version.cmake DESTINATION ${package})

list(TRANSFORM AMPBENCH_BENCHMARKS PREPEND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_ OUTPUT_VARIABLE benchmark_links)
install(FILES ${benchmark_links} DESTINATION bin)
install(PROGRAMS tools/qualify tools/versus-pytorch DESTINATION tools)
install(PROGRAMS tools/check-nsight tools/make-fixtures DESTINATION tools OPTIONAL)
install(FILES tools/lib/common.sh tools/lib/stages.sh DESTINATION tools/lib)
install(DIRECTORY tools/pytorch_peer DESTINATION tools OPTIONAL PATTERN __pycache__ EXCLUDE PATTERN .*_cache EXCLUDE)
install(DIRECTORY benchmarks/workloads DESTINATION benchmarks)
install(DIRECTORY tests/fixtures DESTINATION tests OPTIONAL)
install(PROGRAMS tools/slurm-array DESTINATION tools)
install(DIRECTORY examples python DESTINATION . PATTERN __pycache__ EXCLUDE PATTERN .*_cache EXCLUDE)
install(DIRECTORY docs/ DESTINATION docs)
install(FILES README.md LICENSE DESTINATION .)

set(completions ${PROJECT_BINARY_DIR}/completions)
add_custom_command(OUTPUT ${completions}/ampbench ${completions}/ampbench.fish DEPENDS ampbench
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${completions}
                   COMMAND ampbench completion bash > ${completions}/ampbench
                   COMMAND ampbench completion fish > ${completions}/ampbench.fish)
add_custom_target(ampbench_completions ALL DEPENDS ${completions}/ampbench)
add_dependencies(ampbench_shipped ampbench_completions)
install(FILES ${completions}/ampbench DESTINATION share/bash-completion/completions)
install(FILES ${completions}/ampbench.fish DESTINATION share/fish/vendor_completions.d)

install(SCRIPT cmake/WheelLayout.cmake COMPONENT wheel EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME ampbench)  # And so the archive's one folder.
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_ARCHIVE_UID 0)
set(CPACK_ARCHIVE_GID 0)
include(CPack)
