#include "machine/chip.h"

#include "base/text.h"

// The GPU family of each generation of chip, from Apple's Metal feature set tables. `families[0]` is that of
// generation `first`, such as the M1 or the A14.
static const struct {
    const char *prefix;
    int first;
    int families[6];
} series[] = {
    {"Apple M", 1, {1007, 1008, 1009, 1009, 1010, 1011}},
    {"Apple A", 14, {1007, 1008, 1008, 1009, 1009, 1010}},
};

int chip_family(const char *chip, bool *newer) {
    *newer = false;
    for (size_t i = 0; i < COUNT(series); i++) {
        double position = leading_number(text_after(chip, series[i].prefix)) - series[i].first;
        if (!(position >= 0))
            continue;
        size_t known = COUNT(series[i].families);
        int family = position < (double)known ? series[i].families[(size_t)position] : 0;
        *newer = !family;
        return family ? family : NEWEST_FAMILY;
    }
    return 0;
}

bool chip_has_tensor_path(const char *chip) {
    enum { FIRST_WITH_TENSORS = 1010 };
    bool newer;
    return chip_family(chip, &newer) >= FIRST_WITH_TENSORS;
}
