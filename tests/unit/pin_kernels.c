// Prints the lock's "files" for the generated models of `run kernels`: pin_kernels
#include "base/sha256.h"
#include "store/kernel_models.h"

#include <stdio.h>

int main(void) {
    Arena a = {0};
    Strings names = {0};
    for (KernelModelKind kind = 0; kind < KERNEL_MODEL_KINDS; kind++)
        for (size_t index = 0; index < GGUF_TYPE_COUNT; index++)
            if (kernel_model_name(&a, kind, index) && !has_string(names, kernel_model_name(&a, kind, index)))
                PUSH(&a, names, kernel_model_name(&a, kind, index));
    EACH (name, names) {
        Arena scratch = {0};
        Bytes model = kernel_model_generate(&scratch, *name);
        printf("        \"%s\": {\"size\": %zu, \"sha256\": \"%s\"}%s\n", *name, model.size,
               sha256(&scratch, model), name < &LAST(names) ? "," : "");
        arena_free(&scratch);
    }
    arena_free(&a);
    return 0;
}
