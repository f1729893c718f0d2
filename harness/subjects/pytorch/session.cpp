#include "harness/subjects/pytorch/session.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "harness/core/interrupt.h"
#include "harness/core/stopwatch.h"
#include "harness/core/text.h"
#include "harness/subjects/pytorch/environment.h"

namespace ampbench::pytorch {
namespace {

constexpr double kGraceSeconds = 10;  // For a script's own finally blocks and exit handlers.
constexpr int kPollMs = 100;

std::string ending_text(int status) {
  return WIFSIGNALED(status) ? fmt::format("a signal ({})", strsignal(WTERMSIG(status)))
                             : fmt::format("exit code {}", WEXITSTATUS(status));
}

bool tells_of_memory(const std::string& line) {
  return std::ranges::any_of(
      std::array{"out of memory", "MemoryError", "can't allocate memory", "ALLOC_FAILED", "bad_alloc"},
      [&](const char* words) { return line.find(words) != std::string::npos; });
}

std::filesystem::path log_path(const ScriptOptions& options, const Workspace& workspace) {
  if (options.out.empty() || !options.attach.empty()) return workspace.path() / "log";
  std::filesystem::remove(options.out / "script.log");  // An earlier run's, which --overwrite replaces.
  return options.out / "script.log";
}

}  // namespace

std::string ScriptOptions::subject_name() const {
  if (!name.empty()) return name;
  if (command.empty()) return "model";
  auto word = std::ranges::find_if(
      command, [](const std::string& one) { return one.ends_with(".py") || one.ends_with(".sh"); });
  if (const auto flag = std::ranges::find(command, "-m"); word == command.end() && command.end() - flag > 1)
    word = flag + 1;
  return std::filesystem::path(word != command.end() ? *word : command[0]).filename().string();
}

Session::Session(ScriptOptions options)
    : options_(std::move(options)),
      workspace_(options_.attach, options_.out.empty() ? "" : options_.out / ".set-aside"),
      log_(log_path(options_, workspace_)),
      facts_(start()) {}

Session::~Session() {
  try {
    stop(/*for_good=*/true);
  } catch (...) {  // The members' own destructors end the script, if less politely.
  }
}

ScriptFacts Session::start() {
  workspace_.prepare({{"autotune", encode(autotune_)}, {"inference", options_.inference}});
  log_.begin_start();
  ++starts_;
  stepping_orders_ = 0;
  cupti_ran_ = false;
  if (options_.attach.empty()) {
    fmt::print(stderr, "starting the script{}\n", starts_ > 1 ? " again" : "");
    process_.emplace(options_.command, script_variables(workspace_.path(), options_.device), log_.path());
  }
  try {
    std::vector<ScriptFacts> all = await_ranks();
    check_device(options_.device, all[0].platform.device);
    return all[0];
  } catch (...) {
    ranks_.clear();
    process_.reset();
    throw;
  }
}

// In the order of their ranks.
std::vector<ScriptFacts> Session::await_ranks() {
  std::vector<ScriptFacts> all;
  const Stopwatch waiting;
  for (double next_at = 5; all.empty() || std::ssize(all) < all[0].ranks;) {
    throw_if_interrupted();
    if (auto channel = workspace_.accept(kPollMs)) {
      const auto description = channel->receive();
      if (!description) continue;
      ScriptFacts facts = facts_from(Json::parse(*description));
      if (facts.local_ranks < facts.ranks)
        throw InputError("only {} of the script's {} ranks are on this machine; measure it on one node",
                         facts.local_ranks, facts.ranks);
      const auto place = std::ranges::lower_bound(all, facts.rank, {}, &ScriptFacts::rank);
      ranks_.insert(ranks_.begin() + (place - all.begin()), std::move(channel));
      all.insert(place, std::move(facts));
    } else if (const auto status = process_ ? process_->status() : std::nullopt) {
      explain_early_end(*status);
    } else if (waiting.milliseconds() > 1000 * options_.wait_s) {
      throw InputError(
          "the script took no training steps in {} s, which ampbench knows by optimizer.step(); if it needs "
          "longer to start, raise --wait",
          options_.wait_s);
    }
    show_waiting(waiting.milliseconds() / 1000, next_at, "its first steps");
  }
  return all;
}

void Session::explain_early_end(int status) {
  if (status != 0) show_failure();
  const std::string ending = ending_text(status);
  if (!workspace_.saw("python")) {
    throw InputError(
        "the command ended, with {}, and never started a Python that reads PYTHONPATH; drop -E, -I or -S, "
        "and "
        "for a container, run ampbench inside it",
        ending);
  }
  if (!workspace_.saw("torch"))
    throw InputError(
        "the script ended, with {}, and never imported PyTorch; is torch installed for that Python?", ending);
  if (status != 0)
    throw Error("the script crashed, with {}, before it could be measured: {}", ending, log_.failure_line());
  if (starts_ > 1)
    throw Error(
        "started again, the script took too few steps; if it resumes from a checkpoint that it has just "
        "saved, turn that off");
  if (workspace_.saw("step"))
    throw InputError("the script ended after too few training steps; give it at least 10");
  throw InputError(
      "the script ended without a training step, which ampbench knows by a torch.optim optimizer's step(){}",
      options_.inference ? ", or by repeated calls of one nn.Module"
                         : "; for an inference script, pass --mode infer");
}

void Session::show_waiting(double seconds, double& next_at, std::string_view what) const {
  if (seconds < next_at) return;
  next_at = std::min(2 * next_at, next_at + 30);
  const std::string last = log_.last_line();
  fmt::print(stderr, "waiting for {}: {:.0f} s{}\n", what, seconds,
             last.empty() ? "" : "; it last printed: " + shortened(last, 60));
}

void Session::show_failure() {
  const std::vector<std::string> lines = log_.failure();
  if (lines.empty() || std::exchange(last_shown_, lines) == lines) return;
  fmt::print(stderr, "The script's last output{}:\n",
             options_.out.empty() || !process_ ? "" : ", from " + printable(log_.path().string()));
  for (const std::string& line : lines) fmt::print(stderr, "  {}\n", line);
}

void Session::start_if_ended() {
  if (ranks_.empty()) start();
}

// Empty if the script ended instead.
std::optional<Json> Session::receive(Channel& rank, double limit_s) {
  Stopwatch silence;
  for (double next_at = 20;;) {
    throw_if_interrupted();
    if (rank.wait(kPollMs)) {
      const auto line = rank.receive();
      return line ? std::optional(Json::parse(*line)) : std::nullopt;
    }
    if (process_ && process_->status()) return std::nullopt;
    if (process_ && silence.milliseconds() > 1000 * limit_s) {
      ranks_.clear();
      process_.reset();
      throw OrderTimedOut(
          "the script did not finish a few steps in {:.0f} s; if it pauses that long, raise --wait", limit_s);
    }
    show_waiting(silence.milliseconds() / 1000, next_at, "the script's steps");
  }
}

std::vector<Json> Session::ask(const Json& order, std::optional<double> limit_s) {
  start_if_ended();
  stepping_orders_ += order.contains("clocks") ? 1 : 0;
  cupti_ran_ |= order.value("kernels", false);
  for (const auto& rank : ranks_) rank->send(json_text(order) + "\n");
  std::vector<Json> replies;
  for (const auto& rank : ranks_) {
    if (auto reply = receive(*rank, limit_s.value_or(options_.wait_s))) replies.push_back(std::move(*reply));
  }
  const bool all_replied = replies.size() == ranks_.size();
  if (all_replied &&
      std::ranges::none_of(replies, [](const Json& reply) { return reply.contains("cut_short"); }))
    return replies;
  wind_up();
  return all_replied ? replies : std::vector<Json>();
}

// The script has ended, or is ending, by itself.
void Session::wind_up() {
  ranks_.clear();
  // A caller's loop has no end but an exception.
  const int status = process_ ? process_->status(kGraceSeconds).value_or(0) : W_EXITCODE(1, 0);
  if (status != 0) show_failure();
  process_.reset();
  if (status == 0) return;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    throw OutOfMemory("the script was killed, most likely for want of CPU memory; lower its batch size");
  const std::string cause =
      WIFSIGNALED(status) ? "it ended with " + ending_text(status) : log_.failure_line();
  if (tells_of_memory(cause)) throw OutOfMemory("{}", shortened(cause, 200));
  const bool needs_float = cause.find("unsupported ScalarType BFloat16") != std::string::npos;
  throw ScriptCrashed("the script crashed: {}{}", cause,
                      needs_float ? "; NumPy has no BF16, so call .float() before .numpy()" : "");
}

void Session::prepare_to_time(Switch autotune, bool times_search) {
  // The script's own search was paid for in its first steps, where nobody timed it.
  const bool serves = autotune_
                          ? autotune_ == autotune
                          : autotune == facts_.own.autotune && !(autotune == Switch::on && times_search);
  if (!serves && !options_.attach.empty()) {
    if (autotune == facts_.own.autotune) return;
    throw Unsupported(
        "cuDNN keeps its plans for a whole process; set torch.backends.cudnn.benchmark yourself in a fresh "
        "one, or measure a script");
  }
  if (!serves || (cupti_ran_ && process_)) stop();
  if (!serves) autotune_ = autotune;
}

void Session::stop(bool for_good) {
  for (const auto& rank : ranks_) rank->send(json_text({{"order", "stop"}, {"final", for_good}}) + "\n");
  if (process_) process_->status(interrupt_requested() ? 2 : kGraceSeconds);
  ranks_.clear();
  process_.reset();
}

}  // namespace ampbench::pytorch
