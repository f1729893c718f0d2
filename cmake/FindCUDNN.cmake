# Finds cuDNN under CUDNN_ROOT, beside the toolkit, on the system, or in the active Python's NVIDIA wheel.
# Defines CUDNN::cudnn and CUDNN_VERSION.

set(python python3)
if(SKBUILD)
  set(python ${Python_EXECUTABLE} -E)  # pip hides the environment's packages from a build, through PYTHONPATH.
endif()
# The wheels for different CUDA versions share one folder, so ask for the one that suits this toolkit.
execute_process(
  COMMAND ${python} -c "import importlib.metadata as m; \
print(m.distribution('nvidia-cudnn-cu${CUDAToolkit_VERSION_MAJOR}').locate_file('nvidia/cudnn'))"
  OUTPUT_VARIABLE cudnn_wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

find_path(CUDNN_INCLUDE_DIR cudnn_version.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV CONDA_PREFIX
          PATHS ${cudnn_wheel} PATH_SUFFIXES include)
if(CUDNN_INCLUDE_DIR)
  file(READ ${CUDNN_INCLUDE_DIR}/cudnn_version.h cudnn_header)
  foreach(part MAJOR MINOR PATCHLEVEL)
    string(REGEX MATCH "#define CUDNN_${part} +([0-9]+)" unused "${cudnn_header}")
    set(CUDNN_${part} ${CMAKE_MATCH_1})
  endforeach()
  set(CUDNN_VERSION ${CUDNN_MAJOR}.${CUDNN_MINOR}.${CUDNN_PATCHLEVEL})
  # A wheel has no unversioned name.
  find_library(CUDNN_LIBRARY libcudnn.so.${CUDNN_MAJOR} HINTS ${CUDNN_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CUDNN REQUIRED_VARS CUDNN_LIBRARY CUDNN_INCLUDE_DIR VERSION_VAR CUDNN_VERSION)
if(CUDNN_FOUND AND NOT TARGET CUDNN::cudnn)
  add_library(CUDNN::cudnn SHARED IMPORTED)
  set_target_properties(CUDNN::cudnn PROPERTIES IMPORTED_LOCATION ${CUDNN_LIBRARY}
                                                INTERFACE_INCLUDE_DIRECTORIES ${CUDNN_INCLUDE_DIR})
endif()
