// The environment variables that a script is started with.
#pragma once

#include <filesystem>

#include "harness/results/device_info.h"

namespace ampbench::pytorch {

// A script chooses its own device, so --device can only hide the others. Throws InputError for a bad one.
std::map<std::string, std::string> script_variables(const std::filesystem::path& agent_folder,
                                                    const std::string& device);

// Throws InputError if the script's model is not where --device asked.
void check_device(const std::string& device, const DeviceInfo& used);

}  // namespace ampbench::pytorch
