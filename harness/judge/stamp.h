// Two values in results.json that identify the judge that wrote it. No check reads either of them.
#pragma once

// The "rules" field. Raise this only when the same samples give different figures. An earlier release then
// asks for an upgrade, instead of reporting that the figures were edited. The frozen fixtures show when the
// figures have changed.
enum { RULES_VERSION = 5 };

// The "stamp" field: a checksum of the harness's sources, which scripts/embed.sh defines. When a bundle's
// sealed results differ from ours, the same stamp means that they were edited, and another stamp means that a
// different judge may have written them.
extern const char judge_stamp[];
