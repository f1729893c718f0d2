#include "harness/subjects/pytorch/environment.h"

#include "harness/backend/loader/open.h"
#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench::pytorch {
namespace {

// Among the GPUs that we can see ourselves, which a scheduler may have limited.
std::string visible_device(int index) {
  const std::vector<std::string> visible = split(environment("CUDA_VISIBLE_DEVICES"), ',');
  if (visible.empty()) return std::to_string(index);
  if (index >= std::ssize(visible))
    throw InputError("--device: CUDA_VISIBLE_DEVICES has {} GPU(s), so there is no cuda:{}", visible.size(),
                     index);
  return visible[index];
}

}  // namespace

std::map<std::string, std::string> script_variables(const std::filesystem::path& agent_folder,
                                                    const std::string& device) {
  const std::string path = environment("PYTHONPATH");
  // Unbuffered, so that the log is in order, and shows how far the script has got.
  std::map<std::string, std::string> variables{
      {"PYTHONPATH", agent_folder.string() + (path.empty() ? "" : ":" + path)}, {"PYTHONUNBUFFERED", "1"}};
  const DeviceChoice choice = parse_device(device);
  if (choice.kind == DeviceChoice::Kind::cpu) variables["CUDA_VISIBLE_DEVICES"] = "";
  if (choice.kind == DeviceChoice::Kind::cuda)
    variables["CUDA_VISIBLE_DEVICES"] = visible_device(choice.index);
  return variables;
}

void check_device(const std::string& device, const DeviceInfo& used) {
  const DeviceChoice::Kind wanted = parse_device(device).kind;
  if (wanted != DeviceChoice::Kind::automatic && (wanted == DeviceChoice::Kind::cpu) != (used.kind == "cpu"))
    throw InputError(
        "--device is {}, but the model is on {}; ampbench does not move it, so choose the device in your own "
        "code",
        device, used.id);
}

}  // namespace ampbench::pytorch
