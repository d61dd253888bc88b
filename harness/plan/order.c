#include "plan/order.h"

// A Williams design: one zigzag order, shifted each round, and mirrored when the count is odd.
int balanced_rounds(size_t arms) {
    return (int)(arms % 2 && arms > 1 ? 2 * arms : arms);
}

size_t balanced_arm(size_t arms, int round, size_t place) {
    size_t row = (size_t)(round % balanced_rounds(arms));
    if (row >= arms)
        place = arms - 1 - place;
    size_t zigzag = place % 2 ? (place + 1) / 2 : arms - place / 2;
    return (zigzag + row) % arms;
}
