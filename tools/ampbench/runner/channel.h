#pragma once

#include "harness/core/channel.h"
