// The list of engines. Each row is a folder beside this file, which defines engine_NAME.
#include "engine/engine.h"

#define ENGINES(ROW) ROW(llama) ROW(mlx) ROW(command) ROW(server) ROW(kernels)

#define DECLARE(name) extern const Engine engine_##name;
#define ADDRESS(name) &engine_##name,
ENGINES(DECLARE)
const Engine *const engines[] = {ENGINES(ADDRESS) NULL};
