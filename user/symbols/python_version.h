/* The version that a Python interpreter's file states, from 3.11 on. */
#pragma once

#include "symbols/binary.h"

/* 100 times the major number, plus the minor; or 0. */
uint32_t python_version__of(struct binary *binary);
