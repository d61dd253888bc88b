// Layouts are those of Apple's <mach-o/loader.h> and <mach-o/fat.h>. Every read is bounds-checked.
#include "base/macho.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_SIZE = 32, SEGMENT_SIZE = 72, SECTION_SIZE = 80, FAT_ENTRY_SIZE = 20, MAX_SLICES = 8 };
enum { CPU_ARM64 = 0x0100000C, CPU_X86_64 = 0x01000007, SUBTYPE_ARM64E = 2, FILE_DYLIB = 6 };
enum {
    LOAD_DYLIB = 0xC,
    LOAD_WEAK = 0x18,
    SEGMENT_64 = 0x19,
    SEARCH_PATH = 0x1C,
    CODE_SIGNATURE = 0x1D,
    REEXPORT = 0x1F,
    LAZY_LOAD = 0x20,
    LOAD_UPWARD = 0x23
};
enum { SECTION_INTERPOSING = 0xD };

static uint32_t word(Bytes bytes, size_t at, bool big_endian) {
    uint32_t value = 0;
    for (size_t i = 0; i < 4 && at + 4 <= bytes.size; i++)
        value = value << 8 | (unsigned char)bytes.data[at + (big_endian ? i : 3 - i)];
    return value;
}

static bool part(Bytes whole, size_t at, size_t size, Bytes *out) {
    if (at > whole.size || size > whole.size - at)
        return false;
    *out = (Bytes){whole.data + at, size};
    return true;
}

static bool read_sections(Bytes segment, MachSlice *slice) {
    for (size_t i = 0, count = word(segment, 64, false); i < count; i++) {
        Bytes section;
        if (!part(segment, SEGMENT_SIZE + i * SECTION_SIZE, SECTION_SIZE, &section))
            return false;
        slice->interposes |= memcmp(section.data, "__interpose", sizeof "__interpose") == 0 ||
                             (word(section, 64, false) & 0xFF) == SECTION_INTERPOSING;
    }
    return true;
}

static bool read_command(Arena *a, Bytes image, Bytes command, MachSlice *slice) {
    Bytes inner;
    size_t offset = word(command, 8, false);
    uint32_t kind = word(command, 0, false) & 0x7FFFFFFF;
    switch (kind) {
    case SEARCH_PATH:
        if (part(command, offset, command.size - offset, &inner))
            PUSH(a, slice->search_paths, copy_n(a, inner.data, inner.size));
        return true;
    case SEGMENT_64:
        return read_sections(command, slice);
    case CODE_SIGNATURE:
        slice->is_signed =
            part(image, offset, word(command, 12, false), &inner) && word(inner, 0, true) == 0xFADE0CC0;
        return true;
    case LOAD_DYLIB:
    case LOAD_WEAK:
    case REEXPORT:
    case LAZY_LOAD:
    case LOAD_UPWARD:
        if (!part(command, offset, command.size - offset, &inner))
            return false;
        PUSH(a, slice->dependencies, copy_n(a, inner.data, inner.size));
        if (kind == LOAD_WEAK)
            PUSH(a, slice->optional, LAST(slice->dependencies));
        return true;
    default:
        return true;
    }
}

static bool read_slice(Arena *a, Bytes image, MachSlices *slices) {
    Bytes commands;
    if (word(image, 0, false) != 0xFEEDFACF || !part(image, HEADER_SIZE, word(image, 20, false), &commands))
        return false;
    uint32_t cpu = word(image, 4, false);
    MachSlice slice = {.architecture = cpu == CPU_X86_64 ? "x86_64" : "other",
                       .library = word(image, 12, false) == FILE_DYLIB};
    if (cpu == CPU_ARM64)
        slice.architecture = (word(image, 8, false) & 0xFFFFFF) == SUBTYPE_ARM64E ? "arm64e" : "arm64";

    size_t count = word(image, 16, false);
    if (count > 4096)
        return false;
    for (size_t at = 0; count > 0; count--) {
        Bytes command;
        size_t size = word(commands, at + 4, false);
        if (size < 8 || !part(commands, at, size, &command) || !read_command(a, image, command, &slice))
            return false;
        at += size;
    }
    PUSH(a, *slices, slice);
    return true;
}

MachSlices macho_read(Arena *a, Bytes file) {
    MachSlices slices = {0}, none = {0};
    if (word(file, 0, true) != 0xCAFEBABE)
        return read_slice(a, file, &slices) ? slices : none;
    for (size_t i = 0, count = word(file, 4, true); i < count; i++) {
        Bytes image;
        size_t entry = 8 + i * FAT_ENTRY_SIZE;
        if (count > MAX_SLICES ||
            !part(file, word(file, entry + 8, true), word(file, entry + 12, true), &image) ||
            !read_slice(a, image, &slices))
            return none;
    }
    return slices;
}

MachSlices macho_read_file(Arena *a, const char *path) {
    MachSlices slices = {0};
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *bytes = fd >= 0 && fstat(fd, &info) == 0
                      ? mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    if (bytes != MAP_FAILED) {
        slices = macho_read(a, (Bytes){bytes, (size_t)info.st_size});
        munmap(bytes, (size_t)info.st_size);
    }
    if (fd >= 0)
        close(fd);
    return slices;
}

const char *macho_architectures(Arena *a, MachSlices slices) {
    Strings names = {0};
    EACH (slice, slices)
        PUSH(a, names, slice->architecture);
    return join(a, names, ", ");
}

bool macho_has(MachSlices slices, const char *architecture) {
    EACH (slice, slices)
        if (equal(slice->architecture, architecture))
            return true;
    return false;
}
