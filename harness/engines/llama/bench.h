// The llama-bench engine, for the engines that are built on llama.cpp too.
#pragma once

#include "engine/engine.h"

extern const Engine engine_llama;
// A build of llama.cpp, which io/build.c finds and copies.
extern const struct BuildKind llama_build;
