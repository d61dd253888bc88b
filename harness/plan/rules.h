// The versions of the rules. A bundle's sealed verdict is derived again under the rules that sealed
// it, so a change to a check or a figure needs a new version, and the old behaviour stays behind a
// test of it. A new field, column or sentence needs none.
#pragma once

typedef enum {
    RULES_1 = 1,
    RULES_2, // the twin check, heat, threads, freezes, swapping in, and names that belong to a hash
    RULES_3, // every engine shows that the GPU did the work asked for, and all of its result is compared
    RULES_TODAY = RULES_3
} Rules;
