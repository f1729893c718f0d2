ampbench_library(ampbench_trace_readers STATIC .)
target_include_directories(ampbench_trace_readers SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(ampbench_trace_readers PUBLIC ampbench_core
                      PRIVATE ZLIB::ZLIB SQLite::SQLite3 LibArchive::LibArchive Threads::Threads)
target_compile_options(ampbench_trace_readers PRIVATE $<$<CONFIG:Release>:-O2>)
