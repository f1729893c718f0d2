// The user's script, held at the end of a step and waiting for orders. It is started again when it has ended.
#pragma once

#include <functional>

#include "harness/subjects/pytorch/facts.h"
#include "harness/subjects/pytorch/log.h"
#include "harness/subjects/pytorch/process.h"
#include "harness/subjects/pytorch/workspace.h"

namespace ampbench::pytorch {

struct ScriptOptions {
  std::vector<std::string> command;
  // In place of a command: the folder of a Python caller that runs the agent itself, and starts again by
  // itself. Its tracebacks go to the file `log` there.
  std::string attach;
  std::string name;  // Empty for the script's file name.
  std::string device = "auto";
  double wait_s = 600;        // The longest that it may go without a step.
  bool inference = false;     // With no optimizer, each call of the model is a step.
  std::filesystem::path out;  // For its log. Empty for none that outlives the session.

  [[nodiscard]] bool given() const { return !command.empty() || !attach.empty(); }
  [[nodiscard]] std::string subject_name() const;
};

// The script ended with an error after it had begun to step. Its traceback has been printed.
struct ScriptCrashed : Error {
  using Error::Error;
};

// An order took longer than it was allowed, and the script has been stopped.
struct OrderTimedOut : Error {
  using Error::Error;
};

class Session {
 public:
  // Starts the script, and waits for its first steps. Throws InputError if it has no PyTorch or never steps,
  // and Error if it crashes first.
  explicit Session(ScriptOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const ScriptFacts& facts() const { return facts_; }
  [[nodiscard]] const ScriptOptions& options() const { return options_; }
  [[nodiscard]] const Workspace& workspace() const { return workspace_; }

  // One reply for each rank. If the script ends first, each is what it had so far, marked "cut_short", or
  // there are none. Throws ScriptCrashed, OutOfMemory, OrderTimedOut or Interrupted.
  std::vector<Json> ask(const Json& order, std::optional<double> limit_s = {});

  // Stops a script that cannot time such a case. cuDNN keeps a plan whichever way it was found, so
  // cudnn.benchmark is set for a whole process; and once CUPTI has run, launches stay slower.
  void prepare_to_time(Switch autotune, bool times_search);
  // Ends the script, if it is running. The next order starts it again.
  void stop(bool for_good = false);
  void start_if_ended();

  [[nodiscard]] int starts() const { return starts_; }
  [[nodiscard]] bool is_fresh() const { return ranks_.empty() || stepping_orders_ == 0; }

 private:
  ScriptFacts start();
  std::vector<ScriptFacts> await_ranks();
  [[noreturn]] void explain_early_end(int status);
  std::optional<Json> receive(Channel& rank, double limit_s);
  void wind_up();
  void show_failure();
  void show_waiting(double seconds, double& next_at, std::string_view what) const;

  ScriptOptions options_;
  Workspace workspace_;
  ScriptLog log_;
  std::optional<ScriptProcess> process_;
  std::vector<std::unique_ptr<Channel>> ranks_;
  std::optional<Switch> autotune_;
  int starts_ = 0, stepping_orders_ = 0;
  bool cupti_ran_ = false;
  std::vector<std::string> last_shown_;
  ScriptFacts facts_;
};

}  // namespace ampbench::pytorch
