#pragma once

// All ops.

#include <shrike/ops/activation.h>
#include <shrike/ops/arithmetic.h>
#include <shrike/ops/cells.h>
#include <shrike/ops/conv.h>
#include <shrike/ops/gate.h>
#include <shrike/ops/indexing.h>
#include <shrike/ops/matmul.h>
#include <shrike/ops/norm.h>
#include <shrike/ops/pool.h>
#include <shrike/ops/precision.h>
#include <shrike/ops/reduce.h>
#include <shrike/ops/resample.h>
#include <shrike/ops/softmax.h>
