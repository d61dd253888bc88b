// A document's facts as JSON, which its view has gathered.
#include "base/json_write.h"
#include "render/formats.h" // declares render_json

const char *render_json(const Document *doc) {
    return json_print(doc->arena, doc->json);
}
