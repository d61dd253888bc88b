// The llama-bench engine. It is declared here because other engines that use llama.cpp build on it.
#pragma once

#include "engine/engine.h"

extern const Engine engine_llama;
// A build of llama.cpp, which io/build.c finds and copies.
extern const struct BuildKind llama_build;
