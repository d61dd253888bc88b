// results.json records which version of the judge wrote it, in the fields "rules" and "stamp". They don't
// affect the verdict. `verify` reads them to tell edited results from results of another release.
#pragma once

// The "rules" field. Raise it only when a change makes the same samples give different figures, which the
// tests of the frozen fixtures will show. An older release that verifies a newer bundle then asks for an
// upgrade, instead of reporting that the figures were edited.
enum { RULES_VERSION = 5 };

// The "stamp" field: a checksum of the harness's sources, defined by scripts/embed.sh. It matters when the
// results in a bundle differ from those that we recompute. If the bundle has our stamp, its results were
// edited. If not, a different version of the judge may explain the difference.
extern const char judge_stamp[];
