// A back end for ggml that calls itself Metal and computes on the CPU. It declines what Metal declines, so
// the real llama.cpp prints its own lines about devices, layers, buffers and splits. Only the lines of the
// device and of the shim are imitations. build-llama.sh compiles it.
#include "ggml-backend-impl.h"
#include "ggml-cpu.h"
#include "ggml-impl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// All that Metal's own test of an operation needs. Its names are llama.cpp's, down to their spelling.
typedef struct {
    struct {
        bool has_simdgroup_mm, has_simdgroup_reduction, has_bfloat, has_tensor;
        size_t max_theadgroup_memory_size;
    } props;
} Gpu;
typedef Gpu *ggml_metal_device_t;
bool ggml_metal_device_supports_op(ggml_metal_device_t gpu, const struct ggml_tensor *op);

#include "ggml-metal/ggml-metal-common.h"
#include "ggml-metal/ggml-metal-impl.h"
#include "supports-op.inc"

static Gpu gpu;
static bool is_guest;
static struct ggml_backend_reg registry;
static struct ggml_backend_device device;
static struct ggml_backend_buffer_type memory, mapped;

static int parent_of(int pid) {
    char path[64], line[256];
    int parent = 0;
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    FILE *status = fopen(path, "r");
    while (status && fgets(line, sizeof line, status))
        if (!strncmp(line, "PPid:", strlen("PPid:")))
            parent = (int)strtol(line + strlen("PPid:"), NULL, 10);
    if (status)
        fclose(status);
    return parent;
}

// A trial may get a clean environment, so the role comes from the nearest ancestor that has one.
static bool runs_in_guest(void) {
    char path[64], *entry = NULL, role = 0;
    size_t size = 0;
    for (int pid = getpid(); pid > 1 && !role; pid = parent_of(pid)) {
        snprintf(path, sizeof path, "/proc/%d/environ", pid);
        FILE *variables = fopen(path, "r");
        while (variables && getdelim(&entry, &size, '\0', variables) > 0)
            if (!strncmp(entry, "STANDIN_ROLE=", strlen("STANDIN_ROLE=")))
                role = entry[strlen("STANDIN_ROLE=")];
        if (variables)
            fclose(variables);
    }
    free(entry);
    return role == 'g';
}

static const char *device_name(ggml_backend_dev_t self) {
    return "MTL0";
}

static const char *description(ggml_backend_dev_t self) {
    return is_guest ? "Apple Paravirtual device" : "Apple M1 Ultra";
}

static const char *chip(ggml_backend_dev_t cpu) {
    return is_guest ? "Apple M1 Ultra (Virtual)" : "Apple M1 Ultra";
}

static int claimed_family(void) {
    const char *library = getenv("DYLD_INSERT_LIBRARIES"), *ceiling = getenv("LUME_METAL_APPLE_FAMILY_MAX"),
               *threadgroup = getenv("LUME_METAL_MAX_THREADGROUP_MEMORY");
    if (!library || access(library, R_OK) != 0 || !ceiling || !threadgroup)
        return is_guest ? 1005 : 1007;
    fprintf(stderr, "[MetalproofShim] Enabled for llama (appleFamilyMax=%s maxThreadgroupMemory=%s)\n",
            ceiling, threadgroup);
    return (int)strtol(ceiling, NULL, 10);
}

static void open_device(void) {
    is_guest = runs_in_guest();
    int family = claimed_family();
    bool is_raised = family >= 1007;
    gpu = (Gpu){{is_raised, is_raised, is_raised, false, 32768}};
    const char *me = "ggml_metal_device_init", *has = is_raised ? "true" : "false";
    GGML_LOG_INFO("%s: GPU name:   MTL0 (%s)\n", me, description(&device));
    GGML_LOG_INFO("%s: GPU family: MTLGPUFamilyApple%d  (%d)\n", me, family - 1000, family);
    if (!is_guest)
        GGML_LOG_INFO("%s: GPU family: MTLGPUFamilyMetal4  (5002)\n", me);
    GGML_LOG_INFO("%s: simdgroup reduction   = %s\n", me, has);
    GGML_LOG_INFO("%s: simdgroup matrix mul. = %s\n", me, has);
    GGML_LOG_INFO("%s: has bfloat            = %s\n", me, has);
    GGML_LOG_INFO("%s: has tensor            = false\n", me);
}

static const char *memory_name(ggml_backend_buffer_type_t type) {
    return type == &mapped ? "MTL0_Mapped" : "MTL0";
}

static ggml_backend_buffer_t as_ours(ggml_backend_buffer_t buffer, ggml_backend_buffer_type_t type) {
    if (buffer)
        buffer->buft = type;
    return buffer;
}

static ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size) {
    return as_ours(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size), type);
}

static ggml_backend_buffer_t map(ggml_backend_dev_t self, void *start, size_t size, size_t largest) {
    return as_ours(ggml_backend_cpu_buffer_from_ptr(start, size), &mapped);
}

static size_t alignment(ggml_backend_buffer_type_t type) {
    return 32;
}

static const char *backend_name(ggml_backend_t backend) {
    return device_name(backend->device);
}

static void close_backend(ggml_backend_t backend) {
    ggml_backend_free(backend->context);
    free(backend);
}

// With $WRONG_PAST, a guest's attention weighs all tokens alike once there are more than that many.
static void spoil_long_attention(struct ggml_cgraph *graph) {
    const char *limit = getenv("WRONG_PAST");
    for (int i = 0; is_guest && limit && i < graph->n_nodes; i++) {
        struct ggml_tensor *node = graph->nodes[i];
        int64_t tokens = node->op == GGML_OP_FLASH_ATTN_EXT ? node->src[1]->ne[1]
                         : node->op == GGML_OP_SOFT_MAX     ? node->ne[0]
                                                            : 0;
        if (tokens > strtol(limit, NULL, 10))
            ggml_set_op_params_f32(node, 0, 1e-6F);
    }
}

static enum ggml_status compute(ggml_backend_t backend, struct ggml_cgraph *graph) {
    spoil_long_attention(graph);
    return ggml_backend_graph_compute(backend->context, graph);
}

static ggml_backend_t open_backend(ggml_backend_dev_t self, const char *parameters) {
    static ggml_guid guid = "stand-in";
    GGML_LOG_INFO("ggml_metal_init: picking default device: %s\n", description(self));
    ggml_backend_t cpu = ggml_backend_cpu_init(), backend = malloc(sizeof *backend);
    GGML_ASSERT(cpu && backend);
    ggml_backend_cpu_set_n_threads(cpu, 1);
    *backend = (struct ggml_backend){
        .guid = &guid,
        .iface = {.get_name = backend_name, .free = close_backend, .graph_compute = compute},
        .device = self,
        .context = cpu};
    return backend;
}

static void count_memory(ggml_backend_dev_t self, size_t *unused, size_t *total) {
    *unused = *total = (size_t)10922 << 20;
}

static enum ggml_backend_dev_type device_type(ggml_backend_dev_t self) {
    return GGML_BACKEND_DEVICE_TYPE_GPU;
}

static void properties(ggml_backend_dev_t self, struct ggml_backend_dev_props *all) {
    *all = (struct ggml_backend_dev_props){.name = device_name(self),
                                           .description = description(self),
                                           .type = device_type(self),
                                           .caps = {.buffer_from_host_ptr = true, .mmap_support = true}};
    count_memory(self, &all->memory_free, &all->memory_total);
}

static ggml_backend_buffer_type_t usual_memory(ggml_backend_dev_t self) {
    return &memory;
}

static bool takes(ggml_backend_dev_t self, const struct ggml_tensor *op) {
    return ggml_metal_device_supports_op(&gpu, op);
}

static bool is_ours(ggml_backend_dev_t self, ggml_backend_buffer_type_t type) {
    return type->device == self;
}

// Metal takes a large batch even where the weights are in the CPU's memory.
static bool takes_over(ggml_backend_dev_t self, const struct ggml_tensor *op) {
    return (op->op == GGML_OP_MUL_MAT && op->ne[1] >= 32) ||
           (op->op == GGML_OP_MUL_MAT_ID && op->ne[2] >= 32);
}

static const char *registry_name(ggml_backend_reg_t self) {
    return "MTL";
}

static size_t count_devices(ggml_backend_reg_t self) {
    return 1;
}

static ggml_backend_dev_t only_device(ggml_backend_reg_t self, size_t index) {
    return &device;
}

ggml_backend_reg_t ggml_backend_metal_reg(void) {
    if (registry.api_version)
        return &registry;
    open_device();
    ggml_backend_reg_dev_get(ggml_backend_cpu_reg(), 0)->iface.get_description = chip;
    mapped = memory = (struct ggml_backend_buffer_type){
        .iface = {.get_name = memory_name, .alloc_buffer = allocate, .get_alignment = alignment},
        .device = &device};
    device = (struct ggml_backend_device){.iface = {.get_name = device_name,
                                                    .get_description = description,
                                                    .get_memory = count_memory,
                                                    .get_type = device_type,
                                                    .get_props = properties,
                                                    .init_backend = open_backend,
                                                    .get_buffer_type = usual_memory,
                                                    .buffer_from_host_ptr = map,
                                                    .supports_op = takes,
                                                    .supports_buft = is_ours,
                                                    .offload_op = takes_over},
                                          .reg = &registry};
    registry = (struct ggml_backend_reg){
        .api_version = GGML_BACKEND_API_VERSION,
        .iface = {.get_name = registry_name, .get_device_count = count_devices, .get_device = only_device}};
    return &registry;
}
