ampbench_embed(html/assets.cpp.in assets.cpp ${CMAKE_CURRENT_SOURCE_DIR}/html/report.css
               ${CMAKE_CURRENT_SOURCE_DIR}/html/report.js ${CMAKE_CURRENT_SOURCE_DIR}/html/timeline.js)
ampbench_library(ampbench_reports STATIC . accuracy cluster documents explain forecast html)
target_sources(ampbench_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_link_libraries(ampbench_reports PUBLIC ampbench_findings ampbench_accuracy)

ampbench_library(ampbench_json STATIC json)
target_compile_options(ampbench_json PRIVATE $<$<CONFIG:Release>:-O2>)  # A saved run can be many megabytes.
target_link_libraries(ampbench_json PUBLIC ampbench_reports nlohmann_json::nlohmann_json)
