// What results.json says about the judge that wrote it. No check ever reads either.
#pragma once

// Its "rules". Raise this only when figures follow otherwise from the same samples, so that an earlier
// release asks for an upgrade and does not call them edited. The frozen fixtures show when that is so.
enum { RULES_VERSION = 5 };

// Its "stamp": a checksum of the harness's sources, which scripts/embed.sh defines. Where the sealed results
// are not ours, it tells an edit from another judge's opinion.
extern const char judge_stamp[];
