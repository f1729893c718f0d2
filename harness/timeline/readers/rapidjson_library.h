// RapidJSON, with the same options in every file that uses it.
#pragma once

#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>
