# cuDNN opens libcuda.so.1 by name, and finds this one because the program has already loaded it.
find_file(CUDA_DRIVER_HEADER cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${CUDA_DRIVER_HEADER} lines REGEX "(^|CUDAAPI |#define )cu[A-Z]")
string(REGEX MATCHALL "cu[A-Z][A-Za-z0-9_]+" names "${lines}")
list(REMOVE_DUPLICATES names)
list(REMOVE_ITEM names cuLibraryLoadData cuLibraryGetKernel cuLibraryUnload)
list(TRANSFORM names REPLACE "(.+)" "int \\1() { return kStubLibrary@end@ }")
list(JOIN names "\n" refusing_functions)
string(REPLACE "@end@" ";" refusing_functions "${refusing_functions}")
configure_file(driver.cpp.in driver.cpp @ONLY)

add_library(ampbench_simulated_driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/driver.cpp)
target_compile_options(ampbench_simulated_driver PRIVATE -O0)
target_link_options(ampbench_simulated_driver INTERFACE LINKER:--no-as-needed)
# With no sanitizer, so that a benchmark can load it too.
set_target_properties(ampbench_simulated_driver PROPERTIES LINK_OPTIONS "" OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default)
