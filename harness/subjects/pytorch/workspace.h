// The private folder through which the program and the agent meet: the agent's sources, its settings, the
// socket, and the notes that it leaves. It is removed with this.
#pragma once

#include "harness/core/channel.h"
#include "harness/core/json_codec.h"

namespace ampbench::pytorch {

class Workspace {
 public:
  // An empty `folder` is a new temporary one. `set_aside` takes the checkpoints that the script may not
  // write.
  Workspace(std::filesystem::path folder, std::filesystem::path set_aside);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  // For the script's next start.
  void prepare(Json settings) const;
  // The next agent to connect within that time, or null.
  [[nodiscard]] std::unique_ptr<Channel> accept(int milliseconds) const;

  // How far the latest start got: "python", "torch" or "step".
  [[nodiscard]] bool saw(std::string_view what) const;
  // The checkpoints that were "kept" from harm, or newly "saved".
  [[nodiscard]] std::vector<std::string> files(std::string_view what) const;

 private:
  std::filesystem::path folder_, set_aside_;
  FileDescriptor listener_;
};

}  // namespace ampbench::pytorch
