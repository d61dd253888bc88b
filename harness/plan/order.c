#include "plan/order.h"

// A Williams design: one zigzag order, shifted each round, and mirrored when the count is odd.
int balanced_rounds(size_t arms) {
    return (int)(arms % 2 && arms > 1 ? 2 * arms : arms);
}

size_t balanced_arm(size_t arms, int round, size_t position) {
    size_t row = (size_t)(round % balanced_rounds(arms));
    if (row >= arms)
        position = arms - 1 - position;
    size_t zigzag = position % 2 ? (position + 1) / 2 : arms - position / 2;
    return (zigzag + row) % arms;
}
