// The public State, which is a view of an OwnCase.
#include <cmath>

#include "harness/subjects/library/own_case.h"

namespace ampbench {
namespace {

const OwnAxis& own_axis_named(const CaseSpec& spec, const std::string& name) {
  std::vector<std::string> names;
  for (const OwnAxis& axis : spec.own_axes) {
    if (axis.name == name) return axis;
    names.push_back(axis.name);
  }
  throw Error("your function asks for an axis '{}' that its Benchmark lacks{}", name,
              suggestion(name, names));
}

double stated_amount(const char* call, double amount) {
  if (!std::isfinite(amount) || amount < 0) throw Error("{} was given {}, and takes 0 or more", call, amount);
  return amount;
}

}  // namespace

std::int64_t State::number(const std::string& axis) const {
  const OwnAxis& found = own_axis_named(owner_.result_.spec, axis);
  if (!found.is_number) throw Error("'{}' is a text_axis; read it with state.text()", axis);
  return std::stoll(found.value);
}

const std::string& State::text(const std::string& axis) const {
  return own_axis_named(owner_.result_.spec, axis).value;
}

bool State::on_gpu() const { return owner_.backend_.has_own_queue(); }

CUstream_st* State::stream() const { return static_cast<CUstream_st*>(owner_.backend_.native_stream()); }

void* State::allocate_bytes(std::size_t count, std::size_t each) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 50;
  constexpr std::size_t kZerosAtOnce = 4 << 20;
  if (count > kMostBytes / each)
    throw Error("state.allocate was asked for {} elements; is the count negative?", count);
  const std::size_t bytes = count * each;
  Backend& backend = owner_.backend_;
  std::byte* memory = nullptr;
  try {
    memory = owner_.memory_.emplace_back(backend.allocate(bytes)).get();
  } catch (const OutOfMemory&) {
    throw OutOfMemory("state.allocate cannot get {}, with {} free; choose smaller values for the axes",
                      human_bytes(static_cast<double>(bytes)),
                      human_bytes(static_cast<double>(backend.free_bytes())));
  }
  if (!on_gpu()) return memory;  // The CPU backend has cleared it.
  const std::vector<std::byte> zeros(std::min(bytes, kZerosAtOnce));
  for (std::size_t done = 0; done < bytes; done += zeros.size())
    backend.copy(Copy::to_device, memory + done, zeros.data(), std::min(zeros.size(), bytes - done));
  backend.synchronize();  // Or a copy of the user's on another stream could come first.
  return memory;
}

void State::set_flops(double flops) { owner_.result_.flops = stated_amount("set_flops", flops); }

void State::set_bytes(double bytes) { owner_.result_.bytes = stated_amount("set_bytes", bytes); }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): users call it on their State
void State::skip(const std::string& reason) { throw Unsupported("{}", reason); }

void State::measure(const std::function<void()>& step) { measure(std::vector<Phase>{{"work", step}}); }

void State::measure(const std::vector<Phase>& phases) {
  std::vector<std::string>& names = owner_.phase_names_;
  if (!names.empty())
    throw Error("your function calls state.measure() twice; add an axis, or a Benchmark, for the second");
  if (phases.empty() || phases.size() > kMostPhases)
    throw Error("state.measure() was given {} phases, and takes 1 to {}", phases.size(), kMostPhases);
  for (const Phase& phase : phases) {
    if (phase.name.empty() || !phase.work || std::ranges::count(names, phase.name) > 0)
      throw Error("each phase needs its work, and a name of its own; '{}' lacks one", phase.name);
    names.push_back(phase.name);
  }
  // By reference: what they hold belongs to the paused function.
  for (const Phase& phase : phases) owner_.phases_.emplace_back([&phase] { phase.work(); });
  owner_.call_.pause();
}

}  // namespace ampbench
