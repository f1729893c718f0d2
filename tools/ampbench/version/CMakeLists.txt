set(libraries "${CMAKE_CXX_COMPILER_ID} C++ ${CMAKE_CXX_COMPILER_VERSION}")

# From the header that the build uses: the first number after each of `macros`.
function(add_header_version name header)
  if(NOT EXISTS ${header})
    return()
  endif()
  set(parts "")
  foreach(macro IN LISTS ARGN)
    file(STRINGS ${header} line REGEX "#define +${macro} " LIMIT_COUNT 1)
    string(REGEX MATCH " \"?([0-9][0-9.]*)" unused "${line}")
    list(APPEND parts ${CMAKE_MATCH_1})
  endforeach()
  list(JOIN parts . version)
  set(libraries ${libraries} "${name} ${version}" PARENT_SCOPE)
endfunction()

if(AMPBENCH_HAS_CUDA)
  list(APPEND libraries "CUDA ${CUDAToolkit_VERSION}")
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  add_header_version(cuBLAS ${cuda_headers}/cublas_api.h CUBLAS_VER_MAJOR CUBLAS_VER_MINOR CUBLAS_VER_PATCH)
else()
  list(APPEND libraries "no CUDA")
endif()
if(AMPBENCH_HAS_CUDNN)
  list(APPEND libraries "cuDNN ${CUDNN_VERSION}")
  add_header_version(cudnn-frontend ${CUDNN_FRONTEND_INCLUDE_DIR}/cudnn_frontend_version.h
                     CUDNN_FRONTEND_MAJOR_VERSION CUDNN_FRONTEND_MINOR_VERSION CUDNN_FRONTEND_PATCH_VERSION)
endif()
add_header_version(oneDNN ${ONEDNN_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h DNNL_VERSION_MAJOR DNNL_VERSION_MINOR
                   DNNL_VERSION_PATCH)
add_header_version(toml++ ${TOMLPLUSPLUS_INCLUDE_DIR}/toml++/impl/version.h TOML_LIB_MAJOR TOML_LIB_MINOR
                   TOML_LIB_PATCH)
add_header_version(toml++ ${TOMLPLUSPLUS_INCLUDE_DIR}/toml++/impl/version.hpp TOML_LIB_MAJOR TOML_LIB_MINOR
                   TOML_LIB_PATCH)
foreach(package benchmark CLI11 fmt nlohmann_json SQLite3 ZLIB LibArchive)
  if(${package}_VERSION OR ${package}_VERSION_STRING)
    set(version ${${package}_VERSION} ${${package}_VERSION_STRING})
    list(GET version 0 version)
    list(APPEND libraries "${package} ${version}")
  endif()
endforeach()

list(JOIN libraries "|" libraries)
set(output ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
set(write ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Doutput=${output} -Drelease=${PROJECT_VERSION}
          -Dlibraries=${libraries} -P ${CMAKE_CURRENT_SOURCE_DIR}/Write.cmake)
execute_process(COMMAND ${write})  # So that the linter has the file before any build.
add_custom_target(ampbench_write_version COMMAND ${write} BYPRODUCTS ${output} COMMENT "Reading the commit" VERBATIM)
add_library(ampbench_version STATIC ${output})
add_dependencies(ampbench_version ampbench_write_version)
