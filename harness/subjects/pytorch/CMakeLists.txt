# The program carries the agent, so that nothing has to be installed beside a user's PyTorch.
file(GLOB agent CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/ampbench/agent/*.py)
ampbench_embed(agent_files.cpp.in agent_files.cpp ${agent})
ampbench_library(ampbench_pytorch STATIC .)
target_sources(ampbench_pytorch PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/agent_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/agent_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ampbench_pytorch PUBLIC ampbench_engine ampbench_trace_readers ampbench_loader
                                              nlohmann_json::nlohmann_json)

if(NVTX_INCLUDE_DIR)
  add_library(ampbench_nvtx MODULE nvtx/ranges.c)
  target_include_directories(ampbench_nvtx SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  target_link_libraries(ampbench_nvtx PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(ampbench_pytorch ampbench_nvtx)
endif()
