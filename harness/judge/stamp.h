// The stamp that results.json carries as "rules". It tells `verify` whether that file came from this very
// judge, and no check ever reads it. Raise it with any change to a check; tests/stamps.txt sees to that.
#pragma once

enum { RULES_STAMP = 5 };
