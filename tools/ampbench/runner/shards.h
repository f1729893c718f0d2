// A sweep in parts, for a scheduler's job array.
#pragma once

#include "harness/subjects/engine/job.h"

namespace ampbench {

Shard parse_shard(const std::string& text);  // "I/N". Throws InputError.

// Stands for all that decides the figures, apart from the device. Take it before take_shard.
std::string sweep_digest(const std::vector<Job>& jobs);

// Cases that do the same work in different ways stay in one shard, since their ratios need one card.
std::vector<Job> take_shard(std::vector<Job> jobs, Shard shard);

// What every shard measures, so that their cards can be compared.
Job yardstick_job(const Job& common, Size size);

}  // namespace ampbench
